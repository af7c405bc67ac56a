#include "core/packing/valuation.hpp"

#include <algorithm>
#include <span>

#include "core/context/cost_model.hpp"

namespace quoin::core::inline packing {
namespace {

constexpr std::size_t kCommonKinds = 32;

std::span<const PodKind> commonest(const std::vector<PodKind>& kinds) {
  return std::span(kinds).first(std::min(kinds.size(), kCommonKinds));
}

template <typename Q>
double as_double(Q quantity) {
  return static_cast<double>(quantity.count());
}

}  // namespace

Valuation::Valuation(std::vector<PodKind> kinds) : kinds_(std::move(kinds)) {
  std::erase_if(kinds_, [](const PodKind& kind) { return kind.shape.devices == 0; });
  for (const PodKind& kind : commonest(kinds_)) common_weight_ += kind.weight;

  double gpus = 0;
  for (const PodKind& kind : kinds_) gpus += kind.weight * as_double(kind.shape.gpus());
  for (const auto& [shape, accepts_pool, weight] : kinds_) {
    const double part = cost::kLeanNeeds * weight / gpus;
    cpus_per_gpu_ += part * as_double(shape.cpus.value_or(MilliCpus()));
    memory_per_gpu_ += part * as_double(shape.memory.value_or(Bytes()));
    for (const auto& [resource, amount] : shape.resources)
      needs_per_gpu_[resource] += part * as_double(amount);
  }
}

double Valuation::worth(const Room& room) {
  double gpus = as_double(whole_gpus(room.whole));
  sliver_sizes_.clear();
  for (const Room::Sliver& sliver : room.slivers) {
    sliver_sizes_.push_back(size_of(sliver, room.spec().gpu_memory));
    gpus += prices_for(room.spec().gpu_memory)[sliver_sizes_.back()];
  }
  if (room.free_gpus() == MilliGpus()) return 0;
  double usable = 0;
  for (const PodKind& kind : commonest(kinds_))
    usable += kind.weight / common_weight_ * usable_by(kind, room);
  return gpus + gpus_fed(room, gpus) + cost::kCommonKindsWeight * usable;
}

const SliverPrices& Valuation::prices_for(std::optional<Bytes> gpu_memory) {
  if (const auto known = prices_.find(gpu_memory); known != prices_.end()) return known->second;
  std::map<int, double> demand;
  for (const PodKind& kind : kinds_) demand[size_on(kind.shape, gpu_memory)] += kind.weight;
  return prices_[gpu_memory] = price_slivers(demand);
}

double Valuation::gpus_fed(const Room& room, double at_most) const {
  const auto limit = [&](auto left, double per_gpu) {
    if (per_gpu > 0) at_most = std::clamp(as_double(left) / per_gpu, 0.0, at_most);
  };
  if (room.spec().cpus) limit(*room.spec().cpus - room.cpus_held, cpus_per_gpu_);
  if (room.spec().memory) limit(*room.spec().memory - room.memory_held, memory_per_gpu_);
  for (const auto& [resource, left] : room.resources_left) {
    if (const auto per_gpu = needs_per_gpu_.find(resource); per_gpu != needs_per_gpu_.end())
      limit(left, per_gpu->second);
  }
  return at_most;
}

// The GPU capacity that this kind could reach, less the part for which the node's other resources would run
// out.
double Valuation::usable_by(const PodKind& kind, const Room& room) const {
  const int size = size_on(kind.shape, room.spec().gpu_memory);
  if (!kind.accepts_pool[room.node->pool.value()] || size > kOneGpu.count()) return 0;
  // Parts of a pod count, or a placement would be prized for leaving a round number of GPUs, and nodes would
  // not drain.
  double reach = as_double(whole_gpus(room.whole));
  const std::int64_t on_each_gpu = kOneGpu.count() / size;
  double pods = static_cast<double>(room.whole * on_each_gpu) / kind.shape.devices;
  for (const int sliver : sliver_sizes_) {
    if (sliver < size) continue;
    const int shares = sliver / size;
    reach += sliver;
    pods += shares;
  }
  return pods == 0 ? 0 : reach * std::min(1.0, static_cast<double>(room.pods_fed(kind.shape)) / pods);
}

}  // namespace quoin::core::inline packing
