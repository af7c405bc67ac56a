#include "core/nominations/nominator.hpp"

#include <algorithm>
#include <utility>

#include "core/context/cost_model.hpp"
#include "core/plan/clearing.hpp"

namespace quoin::core::inline nominations {
namespace {

using Blocked = Nominator::Blocked;

// The backfill nominees that a job must respect, and competes with.
struct Rivals {
  int count = 0;
  Time first_start = kNever;
};

bool holds_nodes_for(const View& view, const JobEntry& nominee, const Demand& demand) {
  return std::ranges::any_of(nominee.job.nomination->pods, [&](const Pod& pod) {
    const Inventory::Node& node = view.inventory().node(pod.seat.node);
    return node.present && demand.allows(node.position) && std::ranges::count(demand.pools, node.pool) > 0;
  });
}

// For room under the limit or, without one, for seats.
Rivals rivals_of(const View& view, const Blocked& job, const std::optional<Limit>& limit) {
  Rivals rivals;
  for (const JobId id : view.jobs.nominees()) {
    const JobEntry& nominee = view.jobs.at(id);
    if (!nominee.has_backfill_nomination()) continue;
    const bool competes =
        limit ? limit->binds(nominee.ticket->quota()) : holds_nodes_for(view, nominee, *job.entry.demand);
    if (!competes || !must_respect(view, job.entry, job.precedence, nominee)) continue;
    ++rivals.count;
    rivals.first_start = std::min(rivals.first_start, clearing_for(view, nominee).of_all);
  }
  return rivals;
}

// By when a job must be able to start, to be nominated behind these. It is past if it may not be at all.
Time horizon_behind(const View& view, const Rivals& rivals, const Blocked& job) {
  if (rivals.count == 0) return kNever;
  const int depth = view.settings().backfill == Backfill::easy ? 1 : cost::kPlanDepth;
  if (rivals.count >= depth) return view.now();
  if (job.is_urgent) return rivals.first_start - 1ms;
  return view.now() + (rivals.first_start - view.now()) / cost::kGapParts - planned_length(job.entry);
}

bool is_partly_idle(const Ledger& ledger, const Seat& seat) {
  DeviceSet idle = seat.devices;
  for (const ClaimId id : ledger.book(seat.node).claims) {
    if (ledger.claim(id).role != Role::nominated) idle = idle - ledger.claim(id).seat.devices;
  }
  return !idle.empty();
}

// Those that are kept for a nominee count too, unless it has been promised them.
bool has_idle_gpus(const View& view, const Demand& demand) {
  const Ledger& ledger = view.ledger();
  const auto has_free = [&](PoolId pool) { return ledger.index(pool).nodes().next_key(1) != Bitset::kNone; };
  const auto keeps_some_idle = [&](JobId id) {
    const JobEntry& nominee = view.jobs.at(id);
    return !nominee.has_firm_nomination() && compete(demand, *nominee.demand) &&
           std::ranges::any_of(nominee.job.nomination->pods,
                               [&](const Pod& pod) { return is_partly_idle(ledger, pod.seat); });
  };
  return std::ranges::any_of(demand.pools, has_free) ||
         std::ranges::any_of(view.jobs.nominees(), keeps_some_idle);
}

// With nothing idle there is nothing to keep yet, and the order may be another by the next opening.
bool can_wait_for_an_opening(const View& view, const Blocked& job) {
  const JobEntry& entry = job.entry;
  if (view.settings().backfill == Backfill::easy || entry.demand->gpus == MilliGpus()) return false;
  // Under a guarantee a large job cannot: a small one would then fit within that, and go first.
  const bool is_at_own_cap = job.by_limit && job.by_limit->account->is_user;
  for (const Account* queue = entry.user->parent; queue != nullptr && !is_at_own_cap; queue = queue->parent) {
    if (queue->spec.guarantee > MilliGpus()) return false;
  }
  return job.by_limit ? job.by_limit->room() <= MilliGpus() : !has_idle_gpus(view, *entry.demand);
}

// Seats that came clear before the job had room under its limit would only sit idle.
bool has_room_only_after(const View& view, const Blocked& job, Time time) {
  return job.by_limit &&
         Outlook(view).earliest_under_limits(job.entry, view.now(), 1ms, time - 1ms) == kNever;
}

// How many of these pods could be seated now.
std::int64_t clear_seats(const View& view, const Demand& demand, std::span<const Pod> pods) {
  Transaction transaction = view.transaction();
  ignore_soft_nominations(view.jobs, transaction);
  return std::ranges::count_if(
      pods, [&](const Pod& pod) { return view.ledger().fits(pod.seat, demand.groups[pod.group].shape); });
}

}  // namespace

void Nominator::consider(const Blocked& job) {
  if (job.entry.job.nomination) return reconsider(job);
  if (view_.settings().backfill != Backfill::none) offer(job);
}

void Nominator::offer(const Blocked& job) {
  const JobEntry& entry = job.entry;
  // Jobs of one size that lack seats fare alike, unless one asks for what no node will have.
  Tried on_its_own;
  Tried& tried = job.by_limit ? on_its_own : tried_like(entry);
  if (std::ranges::count(tried.without_a_slot, entry.demand.get()) > 0 ||
      std::exchange(tried.is_settled, true) || can_wait_for_an_opening(view_, job))
    return;

  const Rivals rivals = rivals_of(view_, job, job.by_limit);
  const Time horizon = horizon_behind(view_, rivals, job);
  if (horizon <= view_.now() || (rivals.count > 0 && !may_try_behind_rivals(job))) return;
  if (rivals.count > 0) tried_behind_rivals_.push_back(entry.demand.get());

  std::optional<Slot> slot = earliest_slot(view_, entry, job.precedence, {.horizon = horizon});
  if (!slot && rivals.count == 0) {
    tried.without_a_slot.push_back(entry.demand.get());
    tried.is_settled = std::ssize(tried.without_a_slot) >= cost::kPlanDepth;
  }
  if (!slot || (slot->start == view_.now() && rivals.count > 0)) return;

  if (has_room_only_after(view_, job, slot->start)) {
    slot->pods.clear();
  } else if (job.by_limit && slot->start > horizon_behind(view_, rivals_of(view_, job, {}), job)) {
    return;
  }
  nominate(job, std::move(slot->pods));
}

void Nominator::reconsider(const Blocked& job) {
  const JobEntry& entry = job.entry;
  const Nomination& nomination = *entry.job.nomination;
  const Demand& demand = *entry.demand;
  const bool has_seats = !nomination.pods.empty();
  // EASY backfill holds to its promise, unless seats have come free elsewhere.
  const bool is_easy = view_.settings().backfill == Backfill::easy;
  const Time due = is_easy ? kNever : nomination.planned + cost::kBetweenPlans;
  const bool is_due = due <= view_.now();
  if (!is_due && nomination.planned < view_.now()) retry_at_ = std::min(retry_at_, due);
  if (has_seats && job.by_limit && has_room_only_after(view_, job, clearing_for(view_, entry).of_all + 1ms))
    return nominate(job, {});
  if (!has_seats && job.by_limit) {
    if (is_due) nominate(job, {});
    return;
  }

  const auto has_a_free_seat = [&] {
    Transaction trial = view_.transaction();
    return view_.placer().place_one(trial, demand, demand.largest_first.front(), {}, {}).has_value();
  };
  if (has_seats && !is_due && !(fresh_openings_ && has_a_free_seat())) return;

  std::optional<Slot> slot =
      earliest_slot(view_, entry, job.precedence, {.horizon = rivals_of(view_, job, {}).first_start});
  if (!slot) return lifecycle_.nominate(entry.job.id, std::nullopt);
  if (has_room_only_after(view_, job, slot->start)) slot->pods.clear();
  const bool gains =
      is_easy ? clear_seats(view_, demand, slot->pods) > clear_seats(view_, demand, nomination.pods)
              : slot->pods != nomination.pods;
  if (gains || is_due) nominate(job, std::move(slot->pods));
}

void Nominator::nominate(const Blocked& job, std::vector<Pod> pods) {
  const Job& facts = job.entry.job;
  has_planned_ = true;
  nominate_in_place_of_others(view_, lifecycle_, facts.id, job.precedence,
                              {.pods = std::move(pods),
                               .since = facts.nomination ? facts.nomination->since : view_.now(),
                               .planned = view_.now()});
}

Nominator::Tried& Nominator::tried_like(const JobEntry& entry) {
  const auto known = std::ranges::find(tried_, entry.ticket->size, &Tried::size);
  return known != tried_.end() ? *known : tried_.emplace_back(Tried{entry.ticket->size});
}

// The answer seldom changes but with their plans.
bool Nominator::may_try_behind_rivals(const Blocked& job) const {
  const auto competes = [&](const Demand* other) { return compete(*job.entry.demand, *other); };
  return (has_planned_ || job.entry.job.queued == view_.now()) &&
         (job.is_urgent || std::ranges::count_if(tried_behind_rivals_, competes) < cost::kSizesTriedInGaps);
}

}  // namespace quoin::core::inline nominations
