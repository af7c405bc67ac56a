#pragma once

#include <vector>

#include "core/jobs/cost_of_delay.hpp"
#include "core/view/view.hpp"

namespace quoin::core::inline order {

// Where a waiting job stands among all the others, now. Less goes first.
struct OrderKey {
  Need need = Need::start;
  Precedence precedence;
  Time nominated = kNever;  // A nominee has first pick of what comes free.
  std::vector<double> shares;
  SortKey in_lane;  // With its user's handicap.

  auto operator<=>(const OrderKey&) const = default;
};

OrderKey order_of(const View& view, const Ticket& ticket);
Precedence precedence_of(const View& view, const Ticket& ticket);

// How much of their wait a user's jobs lose, for the user's share of the cluster. It is small unless many of
// them wait, so that a busy user's one large job is not held back.
Duration handicap_of(const View& view, Account& user);

// How many times more the delay of `one` costs than that of `other`, with their users' handicaps.
double relative_cost(const View& view, const JobEntry& one, const JobEntry& other);

}  // namespace quoin::core::inline order
