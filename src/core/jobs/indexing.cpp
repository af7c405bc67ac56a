#include "core/jobs/indexing.hpp"

#include <algorithm>

#include "core/predict/expectations.hpp"
#include "core/windows/edges.hpp"

namespace quoin {
namespace {

// With gangs off, how long a job may hold some of its seats without getting the rest.
constexpr Duration kPartialGangTimeout = 30min;
constexpr Duration kFirstReview = 10min;

// All that refile() derives. The defaults file a job nowhere.
struct Filing {
  std::optional<Ticket> ticket;
  Charge charge;
  bool evictable = false;
  Time alarm = kNever;
  Time review = kNever;
  Time release = kNever;
  Time window_edge = kNever;
};

bool wants_seats(const JobEntry& entry) {
  const Job& job = entry.job;
  // Pods stay on nodes that have left their set, so the rest may fit though the whole gang would not.
  const bool hopeless =
      entry.never && !(job.attempt && entry.demand->tied && entry.never == entry.demand->never);
  if (hopeless || job.not_before || job.parked || !job.conditions.are_met()) return false;
  return !job.attempt || (entry.pending > 0 && !job.attempt->stopping && job.attempt->role == Role::owner);
}

Time overdue_from(const State& state, const Job& job) {
  const bool ages = state.settings().reservations == Reservations::when_due && !job.attempt;
  return ages ? job.queued + state.settings().reserve_after : kNever;
}

Ticket ticket_for(const State& state, const JobEntry& entry) {
  const Job& job = entry.job;
  const JobRequest& request = entry.request();
  // Going by its last review, and not by the clock, keeps this a function of its facts.
  const bool overdue = job.forecast.made >= overdue_from(state, job);
  // Overdue jobs go largest first, so that a block which took long to clear serves all who need it before it
  // is broken.
  Ticket ticket{.lane = {entry.demand.get(), entry.lane_user, request.priority,
                         request.effective_preemptible(), Need::start, overdue},
                .rank = {.cost = overdue ? -entry.demand->gpus.count() : state.order.cost(job),
                         .submitted = job.submitted,
                         .job = job.id,
                         .length = backfill_length(job)}};
  ticket.lane.resumes = request.resumes();
  ticket.lane.evicts = request.evicts;
  if (job.attempt || job.hold || job.refusals > 0) ticket.lane.alone = job.id;
  if (job.attempt && state.settings().gang) {
    ticket.lane.need = has_minimum(job) ? Need::extra_pods : Need::missing_pods;
  } else if (job.attempt && job.attempts == 1) {
    // Only the first time, or gangs that time out together would split the cluster between them for ever.
    ticket.rank.round = entry.placed;
  }
  return ticket;
}

Charge charge_for(const JobEntry& entry) {
  const Job& job = entry.job;
  Charge charge{.held = entry.gpus_held};
  if (job.attempt && job.attempt->stopping) charge.leaving = charge.held;
  if (job.hold && is_firm(job.hold->kind)) charge.promised = entry.demand->gpus;
  if (job.request->preemptible == Preemptible::no) charge.pinned = charge.held + charge.promised;
  return charge;
}

Time alarm_for(const State& state, const JobEntry& entry) {
  const Job& job = entry.job;
  if (job.hold) return job.hold->until.value_or(kNever);
  if (!job.attempt) return job.not_before.value_or(kNever);
  const Attempt& attempt = *job.attempt;
  if (attempt.stopping) return attempt.stopping->ask_again.value_or(kNever);
  Time deadline = attempt.began + kPartialGangTimeout;
  if (attempt.whole_since) {
    deadline = state.traits.enforces_time_limits && entry.time_limit
                   ? *attempt.whole_since + *entry.time_limit
                   : kNever;
  }
  return std::min(deadline, attempt.spared_until.value_or(kNever));
}

// Each review comes after twice the wait of the last, so a deep queue costs little to keep fresh.
Time review_for(const State& state, const Job& job) {
  if (job.attempt) return job.attempt->tighten_at.value_or(kNever);
  if (job.parked || !job.conditions.are_met()) return kNever;
  const Time made = job.forecast.made;
  const Time due = overdue_from(state, job);
  const bool learns = state.settings().foresight == Foresight::learned;
  return std::min(learns ? made + std::max(made - job.queued, kFirstReview) : kNever,
                  made < due ? due : kNever);
}

void file_as(State& state, JobEntry& entry, const Filing& filing) {
  const JobId id = entry.job.id;
  if (filing.ticket != entry.ticket) {
    if (entry.ticket) state.waiting.leave(*entry.ticket);
    entry.ticket = filing.ticket;
    if (entry.ticket) state.waiting.enter(*entry.ticket);
  }
  if (filing.charge != entry.charge) {
    state.accounts.post(*entry.user, filing.charge + -entry.charge, state.now);
    entry.charge = filing.charge;
  }
  if (filing.evictable != entry.counted_as_evictable) {
    int& count = state.preemptible_by_priority[entry.request().priority];
    count += filing.evictable ? 1 : -1;
    if (count == 0) state.preemptible_by_priority.erase(entry.request().priority);
    entry.counted_as_evictable = filing.evictable;
  }
  state.alarms.move(id, entry.alarm, filing.alarm);
  state.reviews.move(id, entry.review, filing.review);
  state.releases.move(id, entry.release, filing.release);
  state.window_edges.move(id, entry.window_edge, filing.window_edge);
}

}  // namespace

void refile(State& state, JobEntry& entry) {
  const Job& job = entry.job;
  file_as(state, entry,
          {.ticket = wants_seats(entry) ? std::optional(ticket_for(state, entry)) : std::nullopt,
           .charge = charge_for(entry),
           .evictable = job.attempt && job.request->effective_preemptible() == Preemptible::yes,
           .alarm = alarm_for(state, entry),
           .review = review_for(state, job),
           .release = job.attempt ? expected_end(state, entry) : kNever,
           .window_edge = next_window_edge(state, entry)});
}

void unfile(State& state, JobEntry& entry) { file_as(state, entry, {}); }

const Timeline& current_releases(State& state) {
  while (state.releases.first_time() <= state.now) {
    JobEntry& entry = state.jobs.at(state.releases.first_job());
    state.releases.move(entry.job.id, entry.release, expected_end(state, entry));
  }
  return state.releases;
}

bool has_minimum(const Job& job) {
  std::vector<int> seated(job.request->groups.size());
  for (const Pod& pod : job.attempt->pods) seated[pod.group] += pod.state == PodState::pending ? 0 : 1;
  return std::ranges::equal(seated, job.request->groups, std::greater_equal(), {}, &PodGroup::minimum);
}

Duration grace_of(const State& state, const Job& job) {
  return job.request->grace.value_or(state.settings().grace);
}

}  // namespace quoin
