#include "core/pass/seating.hpp"

#include <algorithm>

#include "core/health/probes.hpp"
#include "core/holds/reservations.hpp"
#include "core/jobs/booking.hpp"
#include "core/jobs/lifecycle.hpp"
#include "core/preempt/preemption.hpp"

namespace quoin {
namespace {

// The group whose pod should come next: one below its minimum, else any with a pod pending.
int next_group(const JobEntry& entry) {
  const Demand& demand = *entry.demand;
  if (!entry.job.attempt) return demand.placing_order.front();
  std::vector<int> pending(demand.groups.size());
  for (const Pod& pod : entry.job.attempt->pods) pending[pod.group] += pod.state == PodState::pending ? 1 : 0;
  return *std::ranges::max_element(demand.placing_order, {}, [&](int group) {
    const PodGroup& asked = entry.request().groups[group];
    return std::pair(asked.count - pending[group] < asked.minimum, pending[group] > 0);
  });
}

// Places the demand, unless that has already failed since the last opening with at least as much room.
std::optional<Placement> place_unless_refused(State& state, Transaction& transaction, const JobEntry& entry,
                                              std::uint64_t& refused_at) {
  if (refused_at == state.openings) return std::nullopt;
  auto placement = state.placer->place(transaction, *entry.demand, {entry.job.id});
  // A gang of mixed shapes is placed greedily, so less room can happen to suit it.
  if (!placement && entry.demand->groups.size() == 1) refused_at = state.openings;
  return placement;
}

// A card that kills whatever runs on it may never be gated, since its Xids look like the application's.
std::optional<Placement> place_away_from_failure(State& state, Transaction& transaction,
                                                 const JobEntry& entry) {
  const Seat& seat = *entry.job.failed_on;
  const Shape whole_devices{
      .devices = seat.devices.size(), .share = kOneGpu, .cpus = MilliCpus(), .memory = Bytes()};
  const ClaimId avoided = state.ledger->add({seat, &whole_devices, Role::hold, entry.job.id});
  auto placement = state.placer->place(transaction, *entry.demand, {entry.job.id});
  state.ledger->remove(avoided);
  return placement;
}

std::optional<Placement> place_holder(State& state, Transaction& transaction, const JobEntry& entry) {
  const Hold& hold = *entry.job.hold;
  lift_hold(transaction, entry);
  lift_probes(state, transaction, hold);
  const Transaction::Mark own_hold_lifted = transaction.mark();
  // Other holds were planned beside this one. Until their own victims leave, they only seem to be in its way.
  for (const JobId other : state.holders) {
    if (is_firm(hold.kind) && other != entry.job.id) lift_hold(transaction, state.jobs.at(other));
  }
  if (auto placement = Placer::place_on(transaction, *entry.demand, {entry.job.id}, hold.pods))
    return placement;
  transaction.roll_back_to(own_hold_lifted);
  const Spread spread = hold.kind == HoldKind::reservation || !state.settings().topology
                            ? Spread::as_needed
                            : Spread::tightest_only;
  return state.placer->place(transaction, *entry.demand, {entry.job.id}, spread);
}

// Asked first, since reserved seats are mostly still in use, and then no job of the lane need be looked at.
bool has_gpus_without(State& state, Transaction& transaction, const JobEntry& entry,
                      std::span<JobEntry* const> holders) {
  Demand& demand = *entry.demand;
  const Transaction::Mark before = transaction.mark();
  for (const JobEntry* holder : holders) lift_hold(transaction, *holder);
  const bool fits = has_gpus_for(*state.ledger, demand);
  if (!fits) demand.no_room_even_unreserved_at = state.openings;
  transaction.roll_back_to(before);
  return fits;
}

// Whether the holder could have its seats back at any time, with no work lost. They need not then sit idle.
bool would_yield_to(const State& state, const JobEntry& entry, const JobEntry& holder) {
  const bool guarantee_could_shield =
      state.accounts.has_quotas() && entry.user->parent != holder.user->parent;
  return state.settings().preemption && holder.request().evicts &&
         holder.job.hold->kind == HoldKind::reservation && entry.ticket->lane.resumes &&
         entry.request().priority < holder.request().priority && !entry.user->parent->spec.min_run_time &&
         !guarantee_could_shield;
}

// Tries the seats of the reservations that the job outranks, would yield to, or is expected to have left in
// time.
std::optional<Placement> place_in_reservations(State& state, Transaction& transaction, const JobEntry& entry,
                                               Precedence precedence, Duration& backfill_window) {
  std::vector<JobEntry*> holders;
  int gpus = state.ledger->free_gpus();
  for (const JobId id : state.holders) {
    JobEntry& holder = state.jobs.at(id);
    if (&holder == &entry || is_firm(holder.job.hold->kind)) continue;
    holders.push_back(&holder);
    gpus += static_cast<int>(holder.hold_claims.size()) * holder.demand->largest_shape().devices;
  }
  const Demand& demand = *entry.demand;
  const bool plain = !entry.job.hold;
  if (holders.empty() || gpus < demand.whole_devices ||
      (plain && demand.no_room_even_unreserved_at == state.openings))
    return std::nullopt;

  if (plain && !has_gpus_without(state, transaction, entry, holders)) return std::nullopt;

  std::size_t lifted = 0;
  for (JobEntry* holder : holders) {
    const Precedence theirs = precedence_of(state, holder->ticket->lane);
    const Duration window = outranks(precedence, theirs) || would_yield_to(state, entry, *holder)
                                ? kForever
                                : lendable_until(state, *holder) - state.now;
    // A lower priority must be sure to leave in time, if its limit can tell.
    const Duration length = outranks(theirs, precedence)
                                ? entry.time_limit.value_or(entry.ticket->rank.length)
                                : entry.ticket->rank.length;
    if (length <= window && window > Duration()) {
      lift_hold(transaction, *holder);
      ++lifted;
    } else {
      backfill_window = std::max(backfill_window, window);
    }
  }
  if (lifted == 0 || (!plain && entry.job.hold->kind != HoldKind::reservation)) return std::nullopt;
  if (plain && lifted == holders.size())
    return place_unless_refused(state, transaction, entry, entry.demand->no_room_even_unreserved_at);
  return state.placer->place(transaction, demand, {entry.job.id});
}

bool has_firm_hold(const JobEntry& entry) { return entry.job.hold && is_firm(entry.job.hold->kind); }

bool is_loose(const State& state, const JobEntry& entry, const Placement& placement) {
  return state.settings().topology && placement.tier > std::max(entry.demand->tightest_tier, kNodeTier + 1);
}

bool get_tight_block(State& state, JobEntry& entry, Precedence precedence, const Placement& loose) {
  if (try_to_preempt_for_tight_block(state, entry, precedence, loose.tier)) {
    entry.job.held_out = true;  // Once only, in case its victims will not go.
    return true;
  }
  return !entry.job.hold && state.settings().topology_wait > Duration() &&
         try_to_hold_out_for_tight_block(state, entry, precedence, loose);
}

std::optional<Placement> place_in_own_right(State& state, Transaction& transaction, const JobEntry& entry) {
  if (entry.job.hold) return place_holder(state, transaction, entry);
  auto placement = place_unless_refused(state, transaction, entry, entry.demand->no_room_at);
  if (!placement || !entry.job.failed_on) return placement;
  transaction.roll_back_to(0);
  placement = place_away_from_failure(state, transaction, entry);
  return placement ? placement : state.placer->place(transaction, *entry.demand, {entry.job.id});
}

// The group of each pod that the attempt lacks of its minimum. Empty if it has too few pending to make it up.
std::vector<int> missing_pods_of(const JobEntry& entry) {
  const Demand& demand = *entry.demand;
  std::vector<int> seated(demand.groups.size());
  std::vector<int> pending(demand.groups.size());
  for (const Pod& pod : entry.job.attempt->pods)
    ++(pod.state == PodState::pending ? pending : seated)[pod.group];
  std::vector<int> missing;
  for (const int group : demand.placing_order) {
    const int lacking = std::max(demand.groups[group].minimum - seated[group], 0);
    if (lacking > pending[group]) return {};
    missing.insert(missing.end(), lacking, group);
  }
  return missing;
}

// Empty, with nothing changed, unless all have a seat.
std::vector<PlacedPod> place_missing(State& state, Transaction& transaction, const JobEntry& entry,
                                     const std::vector<int>& groups) {
  const Transaction::Mark before = transaction.mark();
  std::vector<Pod> peers;
  std::ranges::copy_if(entry.job.attempt->pods, std::back_inserter(peers),
                       [](const Pod& pod) { return pod.state == PodState::placed; });
  std::vector<PlacedPod> pods;
  for (const int group : groups) {
    const auto pod = state.placer->place_one(transaction, *entry.demand, group, peers, {entry.job.id});
    if (!pod) {
      transaction.roll_back_to(before);
      return {};
    }
    pods.push_back(*pod);
    peers.push_back({group, PodState::placed, pod->seat});
  }
  return pods;
}

}  // namespace

Seating try_to_start(State& state, JobEntry& entry, Precedence precedence) {
  Seating seating;
  Transaction transaction(*state.ledger);
  auto placement = place_in_own_right(state, transaction, entry);
  // A job in the seats of a reservation has no time to spare for probes.
  const bool in_own_right = placement.has_value();
  if (!placement && !state.holders.empty())
    placement = place_in_reservations(state, transaction, entry, precedence, seating.backfill_window);
  if (!placement) return seating;

  if (is_loose(state, entry, *placement) && !entry.job.held_out && !has_firm_hold(entry)) {
    transaction.roll_back_to(0);
    if (get_tight_block(state, entry, precedence, *placement)) return {Seating::Outcome::holding_out};
    for (PlacedPod& pod : placement->pods) {
      pod.claim =
          transaction.add({pod.seat, &entry.demand->groups[pod.group].shape, Role::owner, entry.job.id});
    }
  }
  if (is_being_probed(state, *placement) || (in_own_right && deserves_probes(state, entry, *placement))) {
    transaction.roll_back_to(0);
    hold_for_probes(state, entry, *placement);
    return {Seating::Outcome::holding_out};
  }
  const bool may_move = entry.ticket->lane.resumes && state.settings().preemption;
  transaction.commit();
  start_pods(state, entry, placement->pods);
  if (may_move && is_loose(state, entry, *placement)) look_for_tighter_block_later(state, entry);
  return {Seating::Outcome::started};
}

bool try_to_complete_gang(State& state, JobEntry& entry) {
  const std::vector<int> missing = missing_pods_of(entry);
  Stake stake{entry.user, MilliGpus(), 0, entry.request().preemptible};
  for (const int group : missing) stake.gpus += entry.demand->groups[group].shape.gpus();
  if (missing.empty() || quota_block(state.accounts, stake, Leavers::still_count, state.now)) return false;
  Transaction transaction(*state.ledger);
  std::vector<PlacedPod> pods = place_missing(state, transaction, entry, missing);
  // A reservation may be waiting for this very gang to end, which it cannot before it has begun.
  if (pods.empty() && !entry.job.attempt->whole_since && !state.holders.empty()) {
    for (const JobId holder : state.holders) {
      if (!has_firm_hold(state.jobs.at(holder))) lift_hold(transaction, state.jobs.at(holder));
    }
    pods = place_missing(state, transaction, entry, missing);
  }
  if (pods.empty()) return false;
  transaction.commit();
  start_pods(state, entry, pods);
  return true;
}

bool try_to_start_one_pod(State& state, JobEntry& entry) {
  const int group = next_group(entry);
  const Stake stake{entry.user, entry.demand->groups[group].shape.gpus(), 0, entry.request().preemptible};
  if (quota_block(state.accounts, stake, Leavers::still_count, state.now)) return false;
  Transaction transaction(*state.ledger);
  const auto peers =
      entry.job.attempt ? std::span<const Pod>(entry.job.attempt->pods) : std::span<const Pod>();
  const auto pod = state.placer->place_one(transaction, *entry.demand, group, peers, {entry.job.id});
  if (!pod) return false;
  transaction.commit();
  start_pods(state, entry, {&*pod, 1});
  return true;
}

}  // namespace quoin
