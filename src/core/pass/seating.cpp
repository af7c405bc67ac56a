#include "core/pass/seating.hpp"

#include <algorithm>

#include "core/nominations/nominations.hpp"

namespace quoin::core::inline pass {
namespace {

// Places the demand, unless that has already failed since the last opening with at least as much room.
std::optional<Placement> place_unless_refused(const View& view, Transaction& transaction,
                                              const JobEntry& entry, std::uint64_t& refused_at) {
  if (refused_at == view.ledger().openings()) return std::nullopt;
  auto placement = view.placer().place(transaction, *entry.demand, {entry.job.id});
  // A gang of mixed shapes is placed greedily, so less room can happen to suit it.
  if (!placement && entry.demand->groups.size() == 1) refused_at = view.ledger().openings();
  return placement;
}

// A card that kills whatever runs on it may never be gated, since its Xids look like the application's.
std::optional<Placement> place_away_from_failure(const View& view, Transaction& transaction,
                                                 const JobEntry& entry) {
  const Seat& seat = *entry.job.failed_on;
  const Shape whole_devices{
      .devices = seat.devices.size(), .share = kOneGpu, .cpus = MilliCpus(), .memory = Bytes()};
  transaction.add({seat, &whole_devices, Role::nominated, entry.job.id});
  auto placement = view.placer().place(transaction, *entry.demand, {entry.job.id});
  transaction.roll_back_to(0);
  if (placement) claim_again(transaction, entry, *placement);
  return placement;
}

std::optional<Placement> place_nominee(const View& view, Transaction& transaction, const JobEntry& entry) {
  const Nomination& nomination = *entry.job.nomination;
  ignore_nomination(transaction, entry);
  view.health.probes.ignore(transaction, nomination.pods);
  const Transaction::Savepoint without_own_nomination = transaction.savepoint();
  // Other nominations were planned beside this one. Until their own victims leave, they only seem to be in
  // its way.
  for (const JobId other : view.jobs.nominees()) {
    if (is_firm(nomination.kind) && other != entry.job.id)
      ignore_nomination(transaction, view.jobs.at(other));
  }
  if (auto placement = Placer::place_on(transaction, *entry.demand, {entry.job.id}, nomination.pods))
    return placement;
  transaction.roll_back_to(without_own_nomination);
  const Spread spread = nomination.kind == NominationKind::backfill || !view.settings().topology
                            ? Spread::as_needed
                            : Spread::tightest_only;
  return view.placer().place(transaction, *entry.demand, {entry.job.id}, spread);
}

// A quick test to make first: nominated seats are mostly still in use, and then the whole lane is ruled out.
bool has_gpus_without(const View& view, Transaction& transaction, const JobEntry& entry,
                      std::span<const JobEntry* const> nominees) {
  Demand& demand = *entry.demand;
  const Transaction::Savepoint before = transaction.savepoint();
  for (const JobEntry* nominee : nominees) ignore_nomination(transaction, *nominee);
  const bool fits = has_gpus_for(view.ledger(), demand);
  if (!fits) demand.no_room_ignoring_nominations_at = view.ledger().openings();
  transaction.roll_back_to(before);
  return fits;
}

// Whether the nominee could have its seats back at any time, with no work lost. They need not then sit idle.
bool would_yield_to(const View& view, const JobEntry& entry, const JobEntry& nominee) {
  const bool guarantee_could_shield =
      view.accounts.has_quotas() && entry.user->parent != nominee.user->parent;
  return view.settings().preemption && nominee.request().evicts &&
         nominee.job.nomination->kind == NominationKind::backfill && entry.ticket->lane.resumes &&
         entry.request().priority < nominee.request().priority && !entry.user->parent->spec.min_run_time &&
         !guarantee_could_shield;
}

}  // namespace

void claim_again(Transaction& transaction, const JobEntry& entry, Placement& placement) {
  for (PlacedPod& pod : placement.pods)
    pod.claim =
        transaction.add({pod.seat, &entry.demand->groups[pod.group].shape, Role::owner, entry.job.id});
}

std::optional<Placement> place_without_backfill(const View& view, Transaction& transaction,
                                                const JobEntry& entry) {
  if (entry.job.nomination) return place_nominee(view, transaction, entry);
  auto placement = place_unless_refused(view, transaction, entry, entry.demand->no_room_at);
  if (!placement || !entry.job.failed_on) return placement;
  transaction.roll_back_to(0);
  placement = place_away_from_failure(view, transaction, entry);
  return placement ? placement : view.placer().place(transaction, *entry.demand, {entry.job.id});
}

Backfilling place_by_backfill(const View& view, Transaction& transaction, const JobEntry& entry,
                              Precedence precedence) {
  Demand& demand = *entry.demand;
  const bool is_nominee = entry.job.nomination.has_value();
  if (!is_nominee && demand.no_room_ignoring_nominations_at == view.ledger().openings()) return {};
  std::vector<const JobEntry*> nominees;
  for (const JobId id : view.jobs.nominees()) {
    const JobEntry& nominee = view.jobs.at(id);
    if (&nominee != &entry && !nominee.has_firm_nomination()) nominees.push_back(&nominee);
  }
  if (nominees.empty() || (!is_nominee && !has_gpus_without(view, transaction, entry, nominees))) return {};

  Backfilling found;
  std::size_t ignored = 0;
  for (const JobEntry* nominee : nominees) {
    const Precedence theirs = precedence_of(view, nominee->ticket->lane);
    const Duration allowed = outranks(precedence, theirs) || would_yield_to(view, entry, *nominee)
                                 ? kForever
                                 : backfill_deadline(view, *nominee) - view.now();
    // A lower priority must be sure to leave in time, if its limit can tell.
    const Duration expected = entry.ticket->key.length;
    const Duration length = outranks(theirs, precedence) ? entry.time_limit.value_or(expected) : expected;
    if (length <= allowed && allowed > Duration()) {
      ignore_nomination(transaction, *nominee);
      ++ignored;
    } else {
      found.longest = std::max(found.longest, allowed);
    }
  }
  if (ignored == 0 || (is_nominee && entry.job.nomination->kind != NominationKind::backfill)) return found;
  found.placement =
      !is_nominee && ignored == nominees.size()
          ? place_unless_refused(view, transaction, entry, demand.no_room_ignoring_nominations_at)
          : view.placer().place(transaction, demand, {entry.job.id});
  return found;
}

}  // namespace quoin::core::inline pass
