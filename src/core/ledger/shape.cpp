#include "core/ledger/shape.hpp"

namespace quoin::core::inline ledger {
namespace {

// The default for a pod without GPUs. With no cpus at all, any number of such pods would fit.
constexpr MilliCpus kCpusWithoutGpus{1000};

}  // namespace

Shape resolve_shape(const PodShape& pod, ShapeRules rules, Inventory& inventory) {
  Shape shape{.devices = pod.devices(),
              .share = pod.share(),
              .device_memory = pod.gpu_memory,
              .cpus = pod.cpus,
              .memory = pod.memory};
  if (!rules.defaults_follow_gpus) {
    shape.cpus = pod.cpus.value_or(MilliCpus());
    shape.memory = pod.memory.value_or(Bytes());
  } else if (shape.devices == 0) {
    shape.cpus = pod.cpus.value_or(kCpusWithoutGpus);
  }
  for (const auto& [name, amount] : pod.needs) {
    if (!rules.reserve_needs || amount <= Amount()) continue;
    const ResourceId resource = inventory.named_resource(name);
    (inventory.tier_of(resource) == kNodeTier ? shape.resources : shape.shared).push_back({resource, amount});
  }
  for (const std::string& name : pod.exclusive) {
    shape.resources.push_back({inventory.exclusive_resource(name), whole_amount(1)});
  }
  if (pod.affinity != Affinity()) {
    const std::string& set = pod.affinity.node_set;
    shape.affinity = std::make_shared<const ResolvedAffinity>(
        ResolvedAffinity{pod.affinity, set.empty() ? nullptr : inventory.node_set(set)});
  }
  return shape;
}

}  // namespace quoin::core::inline ledger
