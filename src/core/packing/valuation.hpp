#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/packing/room.hpp"
#include "core/packing/sliver_prices.hpp"

namespace quoin::core::inline packing {

// What a node's free room is worth to the pods that are likely to come, in thousandths of a GPU. It adds up
//   - its free GPUs, with slivers at their prices;
//   - as much of that as its cpus, memory and other resources could feed, at the mix's average needs;
//   - what the commonest kinds of pod could each use of it, so a model in demand is worth more.
class Valuation {
 public:
  explicit Valuation(std::vector<PodKind> kinds);

  [[nodiscard]] double worth(const Room& room);

 private:
  [[nodiscard]] const SliverPrices& prices_for(std::optional<Bytes> gpu_memory);
  [[nodiscard]] double gpus_fed(const Room& room, double at_most) const;
  [[nodiscard]] double usable_by(const PodKind& kind, const Room& room) const;

  std::vector<PodKind> kinds_;  // Those with GPUs, the commonest first.
  double common_weight_ = 0;
  // For each thousandth of a GPU.
  double cpus_per_gpu_ = 0;
  double memory_per_gpu_ = 0;
  std::map<ResourceId, double> needs_per_gpu_;
  std::map<std::optional<Bytes>, SliverPrices> prices_;
  std::vector<int> sliver_sizes_;  // Of the room being valued.
};

}  // namespace quoin::core::inline packing
