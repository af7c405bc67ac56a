#include "core/packing/least_loss.hpp"

#include <algorithm>

#include "core/context/cost_model.hpp"
#include "model/power.hpp"

namespace quoin::core::inline packing {
namespace {

// Less a constant of the node.
int watts_of(const Room& room) {
  const GpuWatts watts = gpu_watts(room.spec());
  return socket_watts(room.spec(), room.cpus_held) - room.whole * (watts.full - watts.idle);
}

}  // namespace

LeastLoss::LeastLoss(const Inventory& inventory, std::vector<PodKind> kinds, Saves saves)
    : ScoringChooser(inventory, Search::bounded), valuation_(std::move(kinds)), saves_(saves) {
  for (const Inventory::Node& node : inventory.nodes())
    capacity_ += whole_gpus(node.present ? node.spec.gpus : 0);
}

int LeastLoss::cluster_signature(const Ledger& ledger) {
  if (saves_ == Saves::room || capacity_ == MilliGpus()) return 0;
  const auto load_percent = static_cast<int>(ledger.gpus_held() * 100 / capacity_);
  cost_of_a_watt_ = std::clamp(cost::kFullPercent - load_percent, 0, cost::kMostForAWatt);
  return cost_of_a_watt_;
}

double LeastLoss::cost(const Room& before, const Room& after) {
  const double loss = worth_before_ - valuation_.worth(after) + cost::kFreeGpu * in_gpus(before.free_gpus());
  return cost_of_a_watt_ == 0 ? loss : loss + cost_of_a_watt_ * (watts_of(after) - watts_of(before));
}

}  // namespace quoin::core::inline packing
