#pragma once

#include <optional>
#include <vector>

#include "core/ledger/inventory.hpp"
#include "model/request.hpp"

namespace quoin::core::inline ledger {

// A PodShape as the ledger reads it: names are interned, and only what depends on the node is left open.
struct Shape {
  int devices = 0;
  MilliGpus share;                        // Of each device.
  std::optional<Bytes> device_memory;     // Unset: its share of the device's.
  std::optional<MilliCpus> cpus;          // Unset: its share of the node's GPUs.
  std::optional<Bytes> memory;            // Likewise.
  std::vector<ResourceAmount> resources;  // The node's own.
  std::vector<ResourceAmount> shared;
  std::shared_ptr<const ResolvedAffinity> affinity;  // Null if it has none.

  [[nodiscard]] MilliGpus gpus() const { return share * devices; }
  [[nodiscard]] bool is_share() const { return devices > 0 && share < kOneGpu; }
  [[nodiscard]] int whole_devices() const { return is_share() ? 0 : devices; }

  // The state of a node alone says whether it fits there.
  [[nodiscard]] bool is_local() const { return shared.empty() && !affinity; }
  // The room of several nodes is the sum of the room on each.
  [[nodiscard]] bool room_adds_up() const {
    return shared.empty() && !(affinity && affinity->constrains_its_peers());
  }

  [[nodiscard]] Bytes device_memory_on(const NodeSpec& node) const {
    return device_memory ? *device_memory : part(node.gpu_memory, share, kOneGpu);
  }
  [[nodiscard]] MilliCpus cpus_on(const NodeSpec& node) const {
    return cpus ? *cpus : part(node.cpus, gpus_on(node), whole_gpus(node.gpus));
  }
  [[nodiscard]] Bytes memory_on(const NodeSpec& node) const {
    return memory ? *memory : part(node.memory, gpus_on(node), whole_gpus(node.gpus));
  }

 private:
  // A share by memory counts as the part of a GPU that its memory is.
  [[nodiscard]] MilliGpus gpus_on(const NodeSpec& node) const {
    if (share != kSmallestShare || !device_memory || node.gpu_memory <= Bytes()) return gpus();
    return MilliGpus(std::min(*device_memory, *node.gpu_memory) * kOneGpu.count() / *node.gpu_memory);
  }

  // Rounds down, so that shares which fill the GPUs also fit in everything else.
  template <typename Q>
  static Q part(const std::optional<Q>& whole, MilliGpus taken, MilliGpus of) {
    if (!whole || of.count() == 0) return Q();
    const std::int64_t count = whole->count();
    return Q(count / of.count() * taken.count() + count % of.count() * taken.count() / of.count());
  }
};

struct ShapeRules {
  bool defaults_follow_gpus = false;
  bool reserve_needs = true;
};

Shape resolve_shape(const PodShape& pod, ShapeRules rules, Inventory& inventory);

}  // namespace quoin::core::inline ledger
