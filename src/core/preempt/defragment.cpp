#include "core/preempt/defragment.hpp"

#include <algorithm>

#include "core/holds/reservations.hpp"
#include "core/jobs/booking.hpp"
#include "core/jobs/lifecycle.hpp"
#include "core/order/line.hpp"
#include "core/preempt/preemption.hpp"

namespace quoin {
namespace {

constexpr std::size_t kMostJobsMoved = 8;

// New seats for each victim, with the plan carried out. Empty if any would have none, or would be spread
// wider.
std::vector<Placement> reseat(State& state, const JobEntry& entry, const EvictionPlan& plan) {
  Transaction transaction(*state.ledger);
  lift_hold(transaction, entry);
  for (const Victim* victim : plan.victims) lift_pods(transaction, *victim->entry);
  const std::vector<Pod> seats = pods_of(plan.placement);
  if (!Placer::place_on(transaction, *entry.demand, {}, seats)) return {};
  std::vector<Placement> placements;
  for (const Victim* victim : plan.victims) {
    auto placement = state.placer->place(transaction, *victim->entry->demand, {}, Spread::tightest_only);
    if (!placement) return {};
    placements.push_back(std::move(*placement));
  }
  return placements;
}

}  // namespace

bool try_to_defragment(State& state, JobEntry& entry) {
  const Demand& demand = *entry.demand;
  const auto has_enough = [&](PoolId pool) {
    return state.ledger->index(pool).free_gpus() >= demand.whole_devices;
  };
  if (!state.settings().defragment || !entry.request().evicts || demand.whole_devices < 2 ||
      std::ranges::none_of(demand.pools, has_enough))
    return false;

  Survey movable;
  std::optional<EvictionPlan> plan;
  Time otherwise = kNever;
  {
    Transaction transaction(*state.ledger);
    lift_hold(transaction, entry);
    movable = survey(*state.ledger, demand, movable_jobs(state, stake_of(entry.ticket->lane)));
    const Spoilage none(state.inventory.topology(), {});
    const Range tiers = tiers_to_plan(state, demand);
    for (Tier tier = tiers.begin; tier < tiers.end && !plan; ++tier)
      plan = plan_eviction(state, transaction, entry, movable, none, tier);
    if (!plan || plan->victims.size() > kMostJobsMoved || would_be_barred(state, entry, *plan)) return false;
    if (const auto opening = earliest_opening(state, transaction, entry, Spread::as_needed, kNever))
      otherwise = opening->time;
  }
  if (in_gpus(demand.gpus) * in_seconds(otherwise - state.now) <= plan->loss) return false;
  const std::vector<Placement> new_seats = reseat(state, entry, *plan);
  if (new_seats.empty()) return false;

  carry_out(state, entry, *plan, StopCause::moved, {});
  for (std::size_t at = 0; at < new_seats.size(); ++at) {
    Hold hold = *entry.job.hold;
    hold.pods = pods_of(new_seats[at]);
    set_hold(state, state.jobs.at(plan->victims[at]->id), std::move(hold));
  }
  return true;
}

}  // namespace quoin
