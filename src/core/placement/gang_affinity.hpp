#pragma once

#include <vector>

#include "core/placement/scope.hpp"

// What follows for a whole gang from the affinity of its pod groups.
namespace quoin::core::inline placement {

// Fills in `placing_order`, `has_internal_affinity` and `external_selectors`, from the demand's groups.
void describe_affinity(Demand& demand);

// Its affinity has a selector that matches no pod, so there is no need to look at any node.
bool lacks_affinity_peers(const Ledger& ledger, const Demand& demand);

// Whether some pod of one has anti-affinity to some pod of the other.
bool conflict(const Demand& one, const Demand& other);
bool has_affinity_for(const Demand& pod, const Demand& other);

// A place to begin for a gang whose pods have affinity for each other.
struct Anchor {
  int position = 0;           // For its first pod.
  std::vector<Range> ranges;  // By group: where its pods could then find the rest.
};

// One for each domain of its topology keys that has room for the first pod.
std::vector<Anchor> anchors_in(const Ledger& ledger, const Scope& scope);

}  // namespace quoin::core::inline placement
