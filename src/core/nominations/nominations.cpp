#include "core/nominations/nominations.hpp"

#include <algorithm>
#include <utility>

#include "core/predict/expectations.hpp"

namespace quoin::core::inline nominations {
namespace {

Time end_of_first_blockers(const View& view, const Nomination& nomination) {
  Time end = view.now();
  bool blocked = false;
  // Jobs on its very devices are surely in the way. If there are none, it lacks something that any neighbour
  // may hold.
  for (const bool any_neighbour : {false, true}) {
    for (const Pod& pod : nomination.pods) {
      for (const ClaimId id : view.ledger().book(pod.seat.node).claims) {
        const Claim& claim = view.ledger().claim(id);
        if (!claim.runs() || (!any_neighbour && (claim.seat.devices & pod.seat.devices).empty())) continue;
        const JobEntry& blocker = view.jobs.at(claim.job);
        blocked = true;
        if (blocker.job.attempt->began <= nomination.since)
          end = std::max(end, expected_end(view.context, blocker.job));
      }
    }
    if (blocked) break;
  }
  return std::min(end, nomination.until.value_or(kNever));
}

// Only one job at a time is nominated for backfill on the same GPUs, since each keeps some idle meanwhile.
bool has_nominated_rival(const View& view, const JobEntry& entry, Precedence precedence) {
  return std::ranges::any_of(view.jobs.nominees(), [&](JobId id) {
    const JobEntry& nominee = view.jobs.at(id);
    const Nomination& nomination = *nominee.job.nomination;
    if (nomination.kind != NominationKind::backfill ||
        outranks(precedence, precedence_of(view, nominee.ticket->lane)))
      return false;
    return std::ranges::any_of(nomination.pods, [&](const Pod& pod) {
      const Inventory::Node& node = view.inventory().node(pod.seat.node);
      return node.present && entry.demand->allows(node.position) &&
             std::ranges::count(entry.demand->pools, node.pool) > 0;
    });
  });
}

// Fills in the earliest seats for `nomination`, and gives it to the job.
bool nominate_for_earliest(const View& view, Lifecycle& lifecycle, const JobEntry& entry,
                           Precedence precedence, Nomination nomination) {
  Transaction transaction = view.transaction();
  const std::vector<JobId> outranked = ignore_outranked(view, transaction, precedence);
  const Spread spread =
      nomination.kind == NominationKind::tight_block ? Spread::tightest_only : Spread::as_needed;
  const auto room = earliest_room(view, transaction, entry, spread, nomination.until.value_or(kNever));
  transaction.roll_back_to(0);
  if (!room) return false;
  nomination.pods = pods_of(room->placement);
  nominate_in_place_of(view, lifecycle, entry.job.id, std::move(nomination), outranked);
  return true;
}

// How many of the nomination's pods could be seated now. The nominee's own claims must be ignored.
std::int64_t clear_seats(const Ledger& ledger, const Demand& demand, const Nomination& nomination) {
  return std::ranges::count_if(
      nomination.pods, [&](const Pod& pod) { return ledger.fits(pod.seat, demand.groups[pod.group].shape); });
}

}  // namespace

std::optional<Nomination> better_nomination(const View& view, const JobEntry& entry) {
  if (entry.job.nomination->kind != NominationKind::backfill) return std::nullopt;
  const Demand& demand = *entry.demand;
  Transaction transaction = view.transaction();
  if (!view.placer().place_one(transaction, demand, demand.largest_first.front(), {}, {}))
    return std::nullopt;
  transaction.roll_back_to(0);

  ignore_nomination(transaction, entry);
  const Transaction::Savepoint without_own_nomination = transaction.savepoint();
  const auto opening = earliest_room(view, transaction, entry);
  if (!opening) return std::nullopt;
  transaction.roll_back_to(without_own_nomination);
  Nomination moved{.pods = pods_of(opening->placement), .since = entry.job.nomination->since};
  // Only a move that gains ground is made, or a nominee could be kept moving for ever.
  const bool gains =
      clear_seats(view.ledger(), demand, moved) > clear_seats(view.ledger(), demand, *entry.job.nomination);
  return gains ? std::optional(std::move(moved)) : std::nullopt;
}

std::optional<ExpectedRoom> earliest_room(const View& view, Transaction& transaction, const JobEntry& entry,
                                          Spread spread, Time horizon) {
  for (const auto& [time, job] : view.jobs.expected_ends()) {
    if (time > horizon) break;
    ignore_pods(transaction, view.jobs.at(job));
    const Demand& demand = view.reservations.demand_until(entry, time);
    if (auto placement = view.placer().place(transaction, demand, {entry.job.id, Role::nominated}, spread))
      return ExpectedRoom{time, std::move(*placement)};
  }
  return std::nullopt;
}

Time backfill_deadline(const View& view, const JobEntry& nominee) {
  const std::pair moment(view.now(), view.ledger().openings() + view.jobs.changes());
  if (std::exchange(nominee.backfill_as_of, moment) != moment)
    nominee.backfill_until = end_of_first_blockers(view, *nominee.job.nomination);
  return nominee.backfill_until;
}

std::vector<JobId> ignore_outranked(const View& view, Transaction& transaction, Precedence precedence) {
  std::vector<JobId> outranked;
  for (const JobId id : view.jobs.nominees()) {
    const JobEntry& nominee = view.jobs.at(id);
    if (is_firm(nominee.job.nomination->kind) ||
        !outranks(precedence, precedence_of(view, nominee.ticket->lane)))
      continue;
    ignore_nomination(transaction, nominee);
    outranked.push_back(id);
  }
  return outranked;
}

void nominate_in_place_of(const View& view, Lifecycle& lifecycle, JobId job, Nomination nomination,
                          const std::vector<JobId>& outranked) {
  const auto node_of = [](const Pod& pod) { return pod.seat.node; };
  for (const JobId id : outranked) {
    const std::vector<Pod>& theirs = view.jobs.at(id).job.nomination->pods;
    if (std::ranges::find_first_of(theirs, nomination.pods, {}, node_of, node_of) != theirs.end())
      lifecycle.nominate(id, std::nullopt);
  }
  lifecycle.nominate(job, std::move(nomination));
}

bool try_to_nominate(const View& view, Lifecycle& lifecycle, const JobEntry& entry, Precedence precedence) {
  return !has_nominated_rival(view, entry, precedence) &&
         nominate_for_earliest(view, lifecycle, entry, precedence,
                               {.kind = NominationKind::backfill, .since = view.now()});
}

bool try_to_wait_for_tight_block(const View& view, Lifecycle& lifecycle, const JobEntry& entry,
                                 Precedence precedence, const Placement& loose) {
  const Time until = view.now() + view.settings().topology_wait;
  return nominate_for_earliest(
      view, lifecycle, entry, precedence,
      {.kind = NominationKind::tight_block, .fallback = pods_of(loose), .since = view.now(), .until = until});
}

}  // namespace quoin::core::inline nominations
