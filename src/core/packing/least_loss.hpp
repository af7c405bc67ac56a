#pragma once

#include "core/packing/scoring_chooser.hpp"
#include "core/packing/valuation.hpp"

namespace quoin::core::inline packing {

// Quoin's own chooser: the seat that takes the least from what the cluster's free room is worth.
class LeastLoss final : public ScoringChooser {
 public:
  // With `room_and_watts`, added power is a cost too, until the cluster nears full.
  enum class Saves { room, room_and_watts };
  LeastLoss(const Inventory& inventory, std::vector<PodKind> kinds, Saves saves);

 private:
  int cluster_signature(const Ledger& ledger) override;
  void begin_node(const Room& before) override { worth_before_ = valuation_.worth(before); }
  double cost(const Room& before, const Room& after) override;

  Valuation valuation_;
  Saves saves_;
  MilliGpus capacity_;
  int cost_of_a_watt_ = 0;
  double worth_before_ = 0;
};

}  // namespace quoin::core::inline packing
