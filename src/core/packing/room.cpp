#include "core/packing/room.hpp"

#include <algorithm>

namespace quoin::core::inline packing {

void Room::copy_from(const Ledger& ledger, NodeId id) {
  const Ledger::Book& book = ledger.book(id);
  node = &ledger.inventory().node(id);
  whole = book.free_gpus();
  slivers.clear();
  for (const int device : book.shared) {
    const Ledger::Device& held = book.devices[device];
    slivers.push_back({device, kOneGpu - held.held, spec().gpu_memory.value_or(Bytes()) - held.memory_held});
  }
  cpus_held = book.cpus_held;
  memory_held = book.memory_held;
  resources_left = node->resources;
  for (auto& [resource, amount] : resources_left) amount -= book.held(resource);
}

void Room::take(const Shape& shape, int pods, int device) {
  cpus_held += shape.cpus_on(spec()) * pods;
  memory_held += shape.memory_on(spec()) * pods;
  for (const auto& [resource, amount] : shape.resources) {
    const auto left = std::ranges::find(resources_left, resource, &ResourceAmount::resource);
    if (left != resources_left.end()) left->amount -= amount * pods;
  }
  whole -= shape.whole_devices() * pods;
  if (!shape.is_share()) return;
  auto sliver = std::ranges::find(slivers, device, &Sliver::device);
  if (sliver == slivers.end()) {
    --whole;
    sliver = slivers.insert(sliver, {device, kOneGpu, spec().gpu_memory.value_or(Bytes())});
  }
  sliver->share -= shape.share;
  sliver->memory -= shape.device_memory_on(spec());
}

MilliGpus Room::free_gpus() const {
  MilliGpus gpus = whole_gpus(whole);
  for (const Sliver& sliver : slivers) gpus += sliver.share;
  return gpus;
}

std::int64_t Room::pods_fed(const Shape& shape) const {
  std::int64_t pods = kUnlimited;
  const auto limit = [&](auto left, auto each) {
    if (each.count() > 0) pods = std::min(pods, left / each);
  };
  if (spec().cpus) limit(*spec().cpus - cpus_held, shape.cpus_on(spec()));
  if (spec().memory) limit(*spec().memory - memory_held, shape.memory_on(spec()));
  for (const auto& [resource, amount] : shape.resources) {
    const auto left = std::ranges::find(resources_left, resource, &ResourceAmount::resource);
    if (left != resources_left.end()) limit(left->amount, amount);
  }
  return std::max<std::int64_t>(pods, 0);
}

int size_on(const Shape& shape, std::optional<Bytes> gpu_memory) {
  std::int64_t size = shape.share.count();
  if (shape.device_memory && gpu_memory > Bytes(1000)) {
    size = std::max(size, (*shape.device_memory - Bytes(1)) / (*gpu_memory / 1000 + Bytes(1)) + 1);
  }
  return static_cast<int>(std::min<std::int64_t>(size, Room::kUnlimited));
}

int size_of(const Room::Sliver& sliver, std::optional<Bytes> gpu_memory) {
  std::int64_t size = sliver.share.count();
  if (gpu_memory > Bytes(1000)) size = std::min(size, sliver.memory / (*gpu_memory / 1000));
  return static_cast<int>(std::max<std::int64_t>(size, 0));
}

}  // namespace quoin::core::inline packing
