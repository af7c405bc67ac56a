#pragma once

#include <algorithm>

#include "core/packing/scoring_chooser.hpp"

namespace quoin::core::inline packing {

// A baseline, as FGD's authors ran it: the node with the least left, weighing cpus and GPUs alike, each as a
// part of the most that any node has.
class BestFit final : public ScoringChooser {
 public:
  explicit BestFit(const Inventory& inventory) : ScoringChooser(inventory, Search::exhaustive) {
    for (const Inventory::Node& node : inventory.nodes()) {
      most_cpus_ = std::max(most_cpus_, node.spec.cpus.value_or(MilliCpus()));
      most_gpus_ = std::max(most_gpus_, node.spec.gpus);
    }
  }

 private:
  double cost(const Room& /*before*/, const Room& after) override {
    const MilliCpus cpus = after.spec().cpus.value_or(after.cpus_held) - after.cpus_held;
    const double left = static_cast<double>(cpus.count()) / static_cast<double>(most_cpus_.count()) +
                        in_gpus(after.free_gpus()) / most_gpus_;
    return -static_cast<int>(100 * (1 - left / 2));
  }

  MilliCpus most_cpus_{1};
  int most_gpus_ = 1;
};

}  // namespace quoin::core::inline packing
