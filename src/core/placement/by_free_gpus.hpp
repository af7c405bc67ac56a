#pragma once

#include "core/placement/seat_chooser.hpp"

// Both go by whole free GPUs alone, and break ties by the cluster file's order.
namespace quoin::core::inline placement {

class FewestFree final : public SeatChooser {
 public:
  std::optional<Seat> choose(const Ledger& ledger, const Scope& scope, const Shape& shape, int pods) override;
};

class Emptiest final : public SeatChooser {
 public:
  std::optional<Seat> choose(const Ledger& ledger, const Scope& scope, const Shape& shape, int pods) override;
};

}  // namespace quoin::core::inline placement
