#include "core/plan/plan.hpp"

#include <utility>

#include "core/plan/clearing.hpp"

namespace quoin::core::inline plan {
namespace {

// Nominated GPUs are free until their job's turn comes, and a probe is over in moments.
Outlook outlook_without_nominations(const View& view, Transaction& transaction) {
  for (const JobId id : view.jobs.nominees()) ignore_nomination(transaction, view.jobs.at(id));
  view.health.cards.ignore_probes(transaction);
  return Outlook(view);
}

}  // namespace

Plan::Plan(const View& view, const std::function<bool(const JobEntry& nominee)>& counts)
    : view_(view),
      transaction_(view.transaction()),
      outlook_(outlook_without_nominations(view, transaction_)) {
  for (const JobId id : view.jobs.nominees()) {
    const JobEntry& nominee = view.jobs.at(id);
    if (!counts(nominee)) continue;
    const Nomination& nomination = *nominee.job.nomination;
    book(nominee, nomination.pods, clearing_for(view, nominee).of_all, nominee.nominated_claims);
    // Nobody else may have these seats, even before they are clear.
    if (nomination.kind != NominationKind::backfill) bookings_.back().from = view.now();
  }
}

std::optional<Slot> Plan::earliest(const JobEntry& entry, const Search& search) {
  for (Time time = std::max(search.from, view_.now());; time = next_opening_after(time)) {
    time = outlook_.earliest(entry, time, search.length, search.horizon);
    if (time == kNever) return std::nullopt;

    suppose_booked_during(time, time + search.length);
    // Of the jobs that end at the same time it counts on as few as it can, so as to take what is free
    // already.
    const std::size_t all = outlook_.ends_before(time + 1ms);
    for (std::size_t ends = std::min(outlook_.ends_before(time) + 1, all); ends <= all; ++ends) {
      suppose_ended(ends);
      if (std::optional<Slot> slot = place(entry, search, time)) return slot;
    }
  }
}

Slot Plan::sparing_idle_seats(const JobEntry& entry, const Search& search, Slot slot) {
  const Demand& demand = *entry.demand;
  if (demand.pods == 1 || ended_ == 0) return slot;
  // Seats are to spare because the last job that it waits for frees more than it lacks. That is a gamble,
  // unless that job must end in time, or the gang cannot start before it has.
  const JobEntry& last = *outlook_.end_number(ended_ - 1)->entry;
  const bool is_bounded = last.time_limit || view_.settings().foresight == Foresight::told;
  if (!is_bounded && last.gpus_held + demand.gpus <= view_.inventory().gpus()) return slot;
  const int group = demand.largest_first.front();
  const std::size_t ended = ended_;

  suppose_ended(0);
  std::vector<Seat> idle;
  const Transaction::Savepoint before = transaction_.savepoint();
  while (std::ssize(idle) < demand.pods) {
    const std::optional<PlacedPod> pod = view_.placer().place_one(transaction_, demand, group, {}, {});
    if (!pod) break;
    idle.push_back(pod->seat);
  }
  transaction_.roll_back_to(before);
  suppose_ended(ended);

  // It mostly needs them all, so the search begins with one.
  const Transaction::Savepoint at_start = transaction_.savepoint();
  for (std::size_t can = 0, cannot = idle.size() + 1, spared = 1; can + 1 < cannot;
       spared = (can + cannot) / 2) {
    for (const Seat& seat : std::span(idle).first(spared))
      transaction_.add({seat, &demand.groups[group].shape, Role::nominated, entry.job.id});
    std::optional<Slot> other = place(entry, search, slot.start);
    transaction_.roll_back_to(at_start);
    (other ? can : cannot) = spared;
    if (other) slot = *std::move(other);
  }
  return slot;
}

void Plan::book(const JobEntry& entry, const Slot& slot) {
  std::vector<ClaimId> claims;
  for (const Pod& pod : slot.pods) {
    claims.push_back(
        transaction_.add({pod.seat, &entry.demand->groups[pod.group].shape, Role::nominated, entry.job.id}));
    transaction_.ignore(claims.back());
  }
  book(entry, slot.pods, slot.start, std::move(claims));
}

void Plan::book(const JobEntry& entry, std::span<const Pod> pods, Time start, std::vector<ClaimId> claims) {
  bookings_.push_back({start, start + planned_length(entry), std::move(claims)});
  outlook_.book(entry, pods, start, bookings_.back().until);
}

void Plan::suppose_ended(std::size_t running_jobs) {
  while (ended_ < running_jobs) ignore_pods(transaction_, *outlook_.end_number(ended_++)->entry);
  while (ended_ > running_jobs)
    for_each_claim(*outlook_.end_number(--ended_)->entry, [&](ClaimId claim) { transaction_.heed(claim); });
}

void Plan::suppose_booked_during(Time from, Time until) {
  for (Booking& booking : bookings_) {
    const bool overlaps = booking.from < until && from < booking.until;
    if (std::exchange(booking.is_in_ledger, overlaps) == overlaps) continue;
    for (const ClaimId claim : booking.claims)
      overlaps ? transaction_.heed(claim) : transaction_.ignore(claim);
  }
}

std::optional<Slot> Plan::place(const JobEntry& entry, const Search& search, Time start) {
  const Reservations& reservations = view_.reservations;
  const Demand& demand = search.only_nodes_open_to_it_now
                             ? reservations.demand_until(entry, start)
                             : *reservations.demand_outside(entry, reservations.barring(entry, start));
  const Transaction::Savepoint before = transaction_.savepoint();
  const auto placement =
      view_.placer().place(transaction_, demand, {entry.job.id, Role::nominated}, search.spread);
  transaction_.roll_back_to(before);
  return placement ? std::optional(Slot{start, pods_of(*placement)}) : std::nullopt;
}

Time Plan::next_opening_after(Time time) {
  const Outlook::End* end = outlook_.end_number(outlook_.ends_before(time + 1ms));
  Time next = end == nullptr ? kNever : end->time;
  const auto consider = [&](Time other) { next = other > time ? std::min(next, other) : next; };
  for (const Booking& booking : bookings_) consider(booking.until);
  for (const auto& [id, reservation] : view_.reservations.all()) consider(reservation.until);
  return next;
}

}  // namespace quoin::core::inline plan
