#pragma once

#include <optional>

#include "core/placement/scope.hpp"

namespace quoin::core::inline placement {

// The strategy for "where": topology has picked the scope, and this picks the node and the devices.
class SeatChooser {
 public:
  virtual ~SeatChooser() = default;

  // A seat for one pod, on a node with room for `pods` of them. Finds one whenever the scope has one.
  [[nodiscard]] virtual std::optional<Seat> choose(const Ledger& ledger, const Scope& scope,
                                                   const Shape& shape, int pods) = 0;
};

}  // namespace quoin::core::inline placement
