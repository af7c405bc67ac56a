#pragma once

#include <vector>

#include "core/ledger/ledger.hpp"

namespace quoin::core::inline packing {

// One kind of pod in the mix of requests, as the ledger reads it.
struct PodKind {
  Shape shape;
  std::vector<bool> accepts_pool;
  double weight = 0;
};

// What is free on one node, as a scratch copy on which a pod can be tried.
struct Room {
  struct Sliver {
    int device = 0;
    MilliGpus share;
    Bytes memory;
  };
  static constexpr int kUnlimited = 1 << 20;

  void copy_from(const Ledger& ledger, NodeId id);
  // Takes whole GPUs, or for a share the sliver of `device`, which is opened if it is still whole.
  void take(const Shape& shape, int pods, int device);

  [[nodiscard]] const NodeSpec& spec() const { return node->spec; }
  [[nodiscard]] MilliGpus free_gpus() const;
  // How many pods of the shape all that is not a GPU has room for.
  [[nodiscard]] std::int64_t pods_fed(const Shape& shape) const;

  const Inventory::Node* node = nullptr;
  int whole = 0;
  std::vector<Sliver> slivers;
  MilliCpus cpus_held;
  Bytes memory_held;
  std::vector<ResourceAmount> resources_left;  // Of those that the node states.
};

// A share and its memory as one size, in thousandths of a GPU with this much memory: whichever is the larger
// part.
int size_on(const Shape& shape, std::optional<Bytes> gpu_memory);
// Likewise what is left of a device: whichever is the smaller part.
int size_of(const Room::Sliver& sliver, std::optional<Bytes> gpu_memory);

}  // namespace quoin::core::inline packing
