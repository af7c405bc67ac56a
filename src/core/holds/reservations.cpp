#include "core/holds/reservations.hpp"

#include <algorithm>
#include <utility>

#include "core/jobs/booking.hpp"
#include "core/jobs/indexing.hpp"
#include "core/jobs/lifecycle.hpp"
#include "core/predict/expectations.hpp"
#include "core/windows/bars.hpp"

namespace quoin {
namespace {

Time end_of_first_blockers(const State& state, const Hold& hold) {
  Time end = state.now;
  bool blocked = false;
  // Jobs on its very devices are surely in the way. If there are none, it lacks something that any neighbour
  // may hold.
  for (const bool any_neighbour : {false, true}) {
    for (const Pod& pod : hold.pods) {
      for (const ClaimId id : state.ledger->book(pod.seat.node).claims) {
        const Claim& claim = state.ledger->claim(id);
        const bool runs = claim.role == Role::owner || claim.role == Role::guest;
        if (!runs || (!any_neighbour && (claim.seat.devices & pod.seat.devices).empty())) continue;
        const JobEntry& blocker = state.jobs.at(claim.job);
        blocked = true;
        if (blocker.job.attempt->began <= hold.since) end = std::max(end, expected_end(state, blocker));
      }
    }
    if (blocked) break;
  }
  return std::min(end, hold.until.value_or(kNever));
}

// One reservation at a time competes for the same GPUs, since each idles some while its seats drain.
bool another_is_reserved(const State& state, const JobEntry& entry, Precedence precedence) {
  return std::ranges::any_of(state.holders, [&](JobId id) {
    const JobEntry& holder = state.jobs.at(id);
    const Hold& hold = *holder.job.hold;
    if (hold.kind != HoldKind::reservation || outranks(precedence, precedence_of(state, holder.ticket->lane)))
      return false;
    return std::ranges::any_of(hold.pods, [&](const Pod& pod) {
      const Inventory::Node& node = state.inventory.node(pod.seat.node);
      return node.present && entry.demand->allows(node.position) &&
             std::ranges::count(entry.demand->pools, node.pool) > 0;
    });
  });
}

// Finds seats for `hold`, which says all else, and gives it to the job.
bool hold_earliest(State& state, JobEntry& entry, Precedence precedence, Hold hold) {
  std::vector<JobId> outranked;
  std::optional<ExpectedRoom> opening;
  {
    Transaction transaction(*state.ledger);
    outranked = lift_outranked_reservations(state, transaction, precedence);
    const Spread spread = hold.kind == HoldKind::tight_block ? Spread::tightest_only : Spread::as_needed;
    opening = earliest_opening(state, transaction, entry, spread, hold.until.value_or(kNever));
  }
  if (!opening) return false;
  hold.pods = pods_of(opening->placement);
  take_hold(state, entry, std::move(hold), outranked);
  return true;
}

// How many of the hold's pods could be seated now. The holder's own claims must be lifted.
std::int64_t clear_seats(const Ledger& ledger, const Demand& demand, const Hold& hold) {
  return std::ranges::count_if(
      hold.pods, [&](const Pod& pod) { return ledger.fits(pod.seat, demand.groups[pod.group].shape); });
}

std::optional<Hold> better_reservation(State& state, const JobEntry& entry) {
  const Demand& demand = *entry.demand;
  Transaction transaction(*state.ledger);
  if (!state.placer->place_one(transaction, demand, demand.largest_first.front(), {}, {}))
    return std::nullopt;
  transaction.roll_back_to(0);

  lift_hold(transaction, entry);
  const Transaction::Mark own_hold_lifted = transaction.mark();
  const auto opening = earliest_opening(state, transaction, entry, Spread::as_needed, kNever);
  if (!opening) return std::nullopt;
  transaction.roll_back_to(own_hold_lifted);
  Hold moved{.pods = pods_of(opening->placement), .since = entry.job.hold->since};
  // Only a move that gains ground is made, or a holder could be kept moving for ever.
  const bool gains =
      clear_seats(*state.ledger, demand, moved) > clear_seats(*state.ledger, demand, *entry.job.hold);
  return gains ? std::optional(std::move(moved)) : std::nullopt;
}

}  // namespace

std::optional<ExpectedRoom> earliest_opening(State& state, Transaction& transaction, const JobEntry& entry,
                                             Spread spread, Time horizon) {
  for (const auto& [time, job] : current_releases(state)) {
    if (time > horizon) break;
    lift_pods(transaction, state.jobs.at(job));
    const Demand& demand = demand_to_hold(state, entry, time);
    if (auto placement = state.placer->place(transaction, demand, {entry.job.id, Role::hold}, spread))
      return ExpectedRoom{time, std::move(*placement)};
  }
  return std::nullopt;
}

std::vector<Pod> pods_of(const Placement& placement) {
  std::vector<Pod> pods;
  pods.reserve(placement.pods.size());
  for (const PlacedPod& pod : placement.pods) pods.push_back({.group = pod.group, .seat = pod.seat});
  return pods;
}

Time lendable_until(State& state, JobEntry& holder) {
  auto& [as_of, until] = holder.lendable;
  const std::pair moment(state.now, state.openings + state.decisions.size());
  if (std::exchange(as_of, moment) != moment) until = end_of_first_blockers(state, *holder.job.hold);
  return until;
}

std::vector<JobId> lift_outranked_reservations(const State& state, Transaction& transaction,
                                               Precedence precedence) {
  std::vector<JobId> outranked;
  for (const JobId id : state.holders) {
    const JobEntry& holder = state.jobs.at(id);
    if (is_firm(holder.job.hold->kind) || !outranks(precedence, precedence_of(state, holder.ticket->lane)))
      continue;
    lift_hold(transaction, holder);
    outranked.push_back(id);
  }
  return outranked;
}

void take_hold(State& state, JobEntry& entry, Hold hold, const std::vector<JobId>& outranked) {
  const auto node_of = [](const Pod& pod) { return pod.seat.node; };
  for (const JobId id : outranked) {
    JobEntry& holder = state.jobs.at(id);
    const std::vector<Pod>& theirs = holder.job.hold->pods;
    if (std::ranges::find_first_of(theirs, hold.pods, {}, node_of, node_of) != theirs.end())
      set_hold(state, holder, std::nullopt);
  }
  set_hold(state, entry, std::move(hold));
}

bool try_to_reserve(State& state, JobEntry& entry, Precedence precedence) {
  return !another_is_reserved(state, entry, precedence) &&
         hold_earliest(state, entry, precedence, {.kind = HoldKind::reservation, .since = state.now});
}

bool try_to_hold_out_for_tight_block(State& state, JobEntry& entry, Precedence precedence,
                                     const Placement& loose) {
  const Time until = state.now + state.settings().topology_wait;
  entry.job.held_out = hold_earliest(
      state, entry, precedence,
      {.kind = HoldKind::tight_block, .fallback = pods_of(loose), .since = state.now, .until = until});
  return entry.job.held_out;
}

void improve_reservation(State& state, JobEntry& entry) {
  if (entry.job.hold->kind != HoldKind::reservation) return;
  if (auto moved = better_reservation(state, entry)) set_hold(state, entry, std::move(moved));
}

}  // namespace quoin
