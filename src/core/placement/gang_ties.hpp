#pragma once

#include <vector>

#include "core/placement/scope.hpp"

// What follows for a whole gang from the ties of its pod groups.
namespace quoin {

// Fills in `placing_order`, `seeks_within` and `seeks_outside`, from the demand's groups.
void describe_ties(Demand& demand);

// It seeks a mark that no pod has, so there is no need to look at any node.
bool seeks_in_vain(const Ledger& ledger, const Demand& demand);

// Whether some pod of one keeps away from some pod of the other.
bool clash(const Demand& one, const Demand& other);
bool seeks_any_of(const Demand& seeker, const Demand& other);

// A place to begin for a gang whose pods seek each other.
struct Foothold {
  int position = 0;           // For its first pod.
  std::vector<Range> ranges;  // By group: where its pods could then find the rest.
};

// One for each domain of the sought labels that has room for the first pod.
std::vector<Foothold> footholds_in(const Ledger& ledger, const Scope& scope);

}  // namespace quoin
