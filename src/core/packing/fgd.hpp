#pragma once

#include "core/packing/scoring_chooser.hpp"

namespace quoin::core::inline packing {

// A baseline: Fragmentation Gradient Descent, from Weng et al., "Beware of Fragmentation", USENIX ATC 2023.
class Fgd final : public ScoringChooser {
 public:
  Fgd(const Inventory& inventory, const std::vector<PodKind>& kinds);

 private:
  void begin_node(const Room& before) override { fragments_before_ = fragments(before); }
  double cost(const Room& before, const Room& after) override;
  [[nodiscard]] bool prefers_fullest_device() const override { return false; }
  [[nodiscard]] double fragments(const Room& room) const;

  std::vector<PodKind> classes_;
  double fragments_before_ = 0;
};

}  // namespace quoin::core::inline packing
