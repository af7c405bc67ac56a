// From a job's facts to its charge, and its place in each index.

#include <algorithm>

#include "core/context/cost_model.hpp"
#include "core/lifecycle/bookkeeper.hpp"
#include "core/predict/expectations.hpp"

namespace quoin::core::inline lifecycle {
namespace {

// How long a gang may hold some of its seats without getting the rest.
constexpr Duration kPartialGangTimeout = 30min;

bool wants_seats(const JobEntry& entry) {
  const Job& job = entry.job;
  // Pods stay on nodes that have left their set, so the rest may fit though the whole gang would not.
  const bool hopeless =
      entry.never && !(job.attempt && entry.demand->has_affinity && entry.never == entry.demand->never);
  if (hopeless || job.not_before || job.parked || !job.conditions.are_met()) return false;
  return !job.attempt || (entry.pending > 0 && !job.attempt->stopping && job.attempt->role == Role::owner);
}

Time overdue_from(const Context& context, const Job& job) {
  const bool ages = context.settings().backfill == Backfill::when_due && !job.attempt;
  return ages ? job.queued + context.settings().reserve_after : kNever;
}

Ticket ticket_for(const Context& context, const Order& order, const JobEntry& entry) {
  const Job& job = entry.job;
  const JobRequest& request = entry.request();
  // Going by its last review, and not by the clock, keeps this a function of its facts.
  const bool overdue = job.forecast.made >= overdue_from(context, job);
  // Overdue jobs go largest first, so that a block which took long to clear serves all who need it before it
  // is broken.
  Ticket ticket{.lane = {entry.demand.get(), entry.lane_user, request.priority,
                         request.effective_preemptible(), Need::start, overdue},
                .key = {.cost = overdue ? -entry.demand->gpus.count() : order.cost(job),
                        .submitted = job.submitted,
                        .job = job.id,
                        .length = job.forecast.percentiles[cost::kBackfillPercentile]}};
  ticket.lane.resumes = request.resumes();
  ticket.lane.evicts = request.evicts;
  if (job.attempt || job.nomination || job.refusals > 0) ticket.lane.alone = job.id;
  if (job.attempt && context.settings().gang) {
    ticket.lane.need = has_minimum(job) ? Need::extra_pods : Need::missing_pods;
  } else if (job.attempt && job.attempts == 1) {
    // Only the first time, or gangs that time out together would split the cluster between them for ever.
    ticket.key.round = entry.placed;
  }
  return ticket;
}

Charge charge_for(const JobEntry& entry) {
  const Job& job = entry.job;
  Charge charge{.held = entry.gpus_held};
  if (job.attempt && job.attempt->stopping) charge.leaving = charge.held;
  if (entry.has_firm_nomination()) charge.promised = entry.demand->gpus;
  if (job.request->preemptible == Preemptible::no) charge.non_preemptible = charge.held + charge.promised;
  return charge;
}

Time deadline_for(const Context& context, const JobEntry& entry) {
  const Job& job = entry.job;
  if (job.nomination) return job.nomination->until.value_or(kNever);
  if (!job.attempt) return job.not_before.value_or(kNever);
  const Attempt& attempt = *job.attempt;
  if (attempt.stopping) return attempt.stopping->ask_again.value_or(kNever);
  Time deadline = context.traits.rolls_back_gangs ? kNever : attempt.began + kPartialGangTimeout;
  if (attempt.whole_since) {
    deadline = context.traits.enforces_time_limits && entry.time_limit
                   ? *attempt.whole_since + *entry.time_limit
                   : kNever;
  }
  return std::min(deadline, attempt.spared_until.value_or(kNever));
}

Time review_for(const Context& context, const Job& job) {
  if (job.attempt) return job.attempt->tighten_at.value_or(kNever);
  if (job.parked || !job.conditions.are_met()) return kNever;
  const Time made = job.forecast.made;
  const Time due = overdue_from(context, job);
  const bool learns = context.settings().foresight == Foresight::learned;
  return std::min(learns ? made + std::max(made - job.queued, cost::kFirstReview) : kNever,
                  made < due ? due : kNever);
}

}  // namespace

void Bookkeeper::charge(JobEntry& entry, const Charge& charge) {
  if (charge != entry.charge) books_.accounts.post(*entry.user, charge + -entry.charge, view_.now());
  entry.charge = charge;
}

void Bookkeeper::refile(JobEntry& entry) {
  const Context& context = view_.context;
  const Job& job = entry.job;
  charge(entry, charge_for(entry));
  books_.jobs.file(
      entry,
      {.ticket = wants_seats(entry) ? std::optional(ticket_for(context, view_.order, entry)) : std::nullopt,
       .nominated = job.nomination.has_value(),
       .evictable = job.attempt && job.request->effective_preemptible() == Preemptible::yes,
       .deadline = deadline_for(context, entry),
       .review = review_for(context, job),
       .reservation_edge = view_.reservations.next_edge(entry),
       .expected_end = job.attempt ? expected_end(context, job) : kNever});
}

void Bookkeeper::unfile(JobEntry& entry) {
  charge(entry, {});
  books_.jobs.file(entry, {});
}

bool has_minimum(const Job& job) {
  std::vector<int> seated(job.request->groups.size());
  for (const Pod& pod : job.attempt->pods) seated[pod.group] += pod.state == PodState::pending ? 0 : 1;
  return std::ranges::equal(seated, job.request->groups, std::greater_equal(), {}, &PodGroup::minimum);
}

}  // namespace quoin::core::inline lifecycle
