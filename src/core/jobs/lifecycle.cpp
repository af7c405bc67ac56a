#include "core/jobs/lifecycle.hpp"

#include <algorithm>
#include <utility>

#include "core/health/probes.hpp"
#include "core/jobs/booking.hpp"
#include "core/jobs/conditions.hpp"
#include "core/jobs/indexing.hpp"
#include "core/predict/expectations.hpp"
#include "core/preempt/prospects.hpp"
#include "core/usage/appetite.hpp"
#include "core/usage/monitor.hpp"

namespace quoin {
namespace {

constexpr Duration kFirstBackoff = 10s;
constexpr int kBackoffDoublings = 6;
constexpr Duration kBetweenLooksForABlock = 10min;
constexpr Duration kStopRetry = 10s;
constexpr Duration kSparedAfterRefusal = 5min;

// Returns the jobs that it has let down.
std::vector<JobId> close_alone(State& state, JobEntry& entry, JobState outcome) {
  unbook_hold(state, entry);
  entry.job.hold.reset();
  unfile(state, entry);
  state.ties.remove(entry.job);
  Job job = std::move(entry.job);
  state.jobs.erase(job.id);
  job.state = outcome;
  pass_turns(state, job);
  std::vector<JobId> let_down = tell_followers(state, job);
  state.decisions.emplace_back(Close{std::move(job)});
  return let_down;
}

// A loop, since a chain of jobs may be longer than the stack is deep.
void close(State& state, JobEntry& entry, JobState outcome) {
  std::vector<JobId> let_down = close_alone(state, entry, outcome);
  for (std::size_t next = 0; next < let_down.size(); ++next) {
    const std::vector<JobId> more = close_alone(state, state.jobs.at(let_down[next]), JobState::cancelled);
    let_down.insert(let_down.end(), more.begin(), more.end());
  }
}

// What becomes of a job whose attempt was stopped. `waiting` queues it again.
JobState state_after(const Job& job, StopCause cause) {
  switch (cause) {
    case StopCause::cancelled:
      return JobState::cancelled;
    case StopCause::time_limit:
      return JobState::failed;
    case StopCause::pod_failed:
      return job.failures > job.request->retries ? JobState::failed : JobState::waiting;
    case StopCause::start_refused:
    case StopCause::gang_incomplete:
      return JobState::waiting;
    default:
      return job.request->requeue ? JobState::waiting : JobState::failed;
  }
}

// Only a job that ends teaches how long such jobs hold their seats. One that goes on keeps what it has saved.
void account_for_run_time(State& state, Job& job, JobState next) {
  const Attempt& attempt = *job.attempt;
  if (!attempt.whole_since) return;
  const Duration ran = (attempt.stopping ? attempt.stopping->since : state.now) - *attempt.whole_since;
  if (next == JobState::waiting) {
    if (job.request->checkpoint) job.saved += ran;
  } else if (state.settings().foresight == Foresight::learned) {
    state.predictor.learn(*job.request, job.saved + ran, job.saved + job.forecast.ladder.front());
  }
}

void ask_to_stop(State& state, const Job& job) {
  state.decisions.emplace_back(
      Stop{job.id, job.attempts, job.attempt->stopping->cause, grace_of(state, job)});
}

void begin_attempt(State& state, JobEntry& entry, Role role) {
  Job& job = entry.job;
  unbook_hold(state, entry);
  job.hold.reset();
  job.failed_on.reset();
  if (job.forecast.made != state.now) job.forecast = forecast_for(state, entry);
  job.state = JobState::running;
  ++job.attempts;
  job.attempt = Attempt{.role = role, .began = state.now};
  if (const auto protection = entry.user->parent->spec.min_run_time; protection && role == Role::owner)
    job.attempt->spared_until = state.now + *protection;
  entry.pending = job.request->pods();
  job.attempt->pods.reserve(entry.pending);
  int number = 0;
  for (const PodGroup& group : job.request->groups) {
    job.attempt->pods.insert(job.attempt->pods.end(), group.count, Pod{.group = number++});
  }
  entry.claims.resize(entry.pending);
}

}  // namespace

void settle(State& state, JobEntry& entry) {
  Job& job = entry.job;
  const std::optional<Stopping> stopping = job.attempt->stopping;
  if (entry.placed > 0) reassess_usage(state, entry);
  // A guest never grows, so pods that joined it wait for its next attempt.
  const bool starts_over = entry.pending == std::ssize(job.attempt->pods) ||
                           (entry.pending > 0 && job.attempt->role == Role::guest);
  if (entry.placed > 0 || (!stopping && entry.pending > 0 && !starts_over)) return refile(state, entry);

  JobState next = starts_over ? JobState::waiting : JobState::finished;
  if (stopping) {
    job.last_stop = stopping->cause;
    job.failures += stopping->cause == StopCause::pod_failed ? 1 : 0;
    next = state_after(job, stopping->cause);
  }
  if (stopping && stopping->cause == StopCause::start_refused) {
    job.not_before = state.now + kFirstBackoff * (1 << std::min(job.refusals++, kBackoffDoublings));
  } else {
    job.refusals = 0;
    job.refusal.clear();
  }
  account_for_run_time(state, job, next);
  job.attempt.reset();
  entry.claims.clear();
  entry.pending = 0;
  if (next != JobState::waiting) return close(state, entry, next);
  job.state = JobState::waiting;
  job.queued = state.now;
  job.held_out = false;
  job.parked = stopping && stopping->cause == StopCause::reclaimed;
  job.forecast = forecast_for(state, entry);
  refile(state, entry);
}

void submit(State& state, JobSubmitted event) {
  JobEntry* entry = state.jobs.insert({.id = event.job,
                                       .request = std::move(event.request),
                                       .submitted = state.now,
                                       .queued = state.now,
                                       .conditions = first_conditions(state, event),
                                       .task = event.task});
  if (entry == nullptr) return;
  state.ties.add(entry->job);
  entry->job.learned_needs = needs_learned_for(state, entry->request());
  book(state, *entry);
  entry->job.let_down_by = just_let_down_by(state, event.after);
  if (entry->job.let_down_by) return close(state, *entry, JobState::cancelled);
  pass_turns(state, entry->job);
  if (state.mix.note(entry->request())) state.placer.reset();
}

void add_pods(State& state, JobEntry& entry, const PodsAdded& event) {
  if (event.count <= 0 || event.group < 0 || event.group >= std::ssize(entry.request().groups)) return;
  unbook(state, entry);
  auto grown = std::make_shared<JobRequest>(entry.request());
  grown->groups[event.group].count += event.count;
  entry.job.request = std::move(grown);
  if (auto& attempt = entry.job.attempt)
    attempt->pods.insert(attempt->pods.end(), event.count, Pod{.group = event.group});
  book(state, entry);
}

void cancel(State& state, JobEntry& entry) {
  if (!entry.job.attempt) return close(state, entry, JobState::cancelled);
  if (entry.job.attempt->stopping) entry.job.attempt->stopping->cause = StopCause::cancelled;
  stop(state, entry, StopCause::cancelled);
}

void withhold(State& state, JobEntry& entry) {
  if (entry.job.attempt) return;
  Conditions conditions = entry.job.conditions;
  conditions.withheld = true;
  set_conditions(state, entry, std::move(conditions));
}

void release(State& state, JobEntry& entry) {
  Conditions conditions = entry.job.conditions;
  conditions.withheld = false;
  set_conditions(state, entry, std::move(conditions));
  if (!std::exchange(entry.job.parked, false)) return;
  entry.job.queued = state.now;
  review(state, entry);
}

void end_pod(State& state, JobEntry& entry, const PodEnded& event) {
  std::vector<Pod>& pods = entry.job.attempt->pods;
  if (event.pod < 0 || event.pod >= std::ssize(pods) || pods[event.pod].state != PodState::placed) return;
  forget_pod(state, entry, event.pod);
  state.ledger->remove(entry.claims[event.pod]);
  ++state.openings;
  ++state.prospects.pods_ended;
  note_leaving(state, entry);
  --entry.placed;

  Pod& pod = pods[event.pod];
  note_vacated(state, entry, pod.seat);
  entry.gpus_held -= entry.demand->groups[pod.group].shape.gpus();
  pod.state = PodState::gone;
  if (entry.job.attempt->stopping) return settle(state, entry);
  if (event.outcome == PodOutcome::failed || event.outcome == PodOutcome::lost)
    entry.job.failed_on = pod.seat;
  switch (event.outcome) {
    case PodOutcome::succeeded:
      pod.state = PodState::succeeded;
      return settle(state, entry);
    case PodOutcome::replaced:
      pod = {.group = pod.group};
      ++entry.pending;
      return settle(state, entry);
    case PodOutcome::failed:
      return stop(state, entry, StopCause::pod_failed);
    case PodOutcome::lost:
      return stop(state, entry, StopCause::node_fault);
    case PodOutcome::refused:
      entry.job.refusal = event.reason;
      return stop(state, entry, StopCause::start_refused);
  }
}

void note_refused_stop(State& state, JobEntry& entry) {
  Attempt& attempt = *entry.job.attempt;
  if (!attempt.stopping) return;
  const auto is_intact = [&](const Pod& pod) {
    return pod.state == PodState::placed ? state.inventory.node(pod.seat.node).state != NodeState::down
                                         : pod.state != PodState::gone;
  };
  if (!is_eviction(attempt.stopping->cause) || !std::ranges::all_of(attempt.pods, is_intact)) {
    attempt.stopping->ask_again = state.now + kStopRetry;
    return refile(state, entry);
  }
  // The plan that it was part of has failed, and so has any other that counted on its seats.
  for_each_claim(entry,
                 [&](ClaimId claim) { state.changed_nodes.push_back(state.ledger->claim(claim).seat.node); });
  JobEntry* beneficiary = state.jobs.find(attempt.stopping->for_job.value());
  if (beneficiary != nullptr && beneficiary->job.hold) set_hold(state, *beneficiary, std::nullopt);
  if (entry.job.hold) set_hold(state, entry, std::nullopt);
  attempt.stopping.reset();
  attempt.spared_until = state.now + kSparedAfterRefusal;
  reassess_usage(state, entry);
  refile(state, entry);
}

void ring_alarm(State& state, JobEntry& entry) {
  Job& job = entry.job;
  if (job.hold && !job.hold->fallback.empty())
    return set_hold(state, entry, Hold{.pods = job.hold->fallback, .since = job.hold->since});
  if (job.hold) return set_hold(state, entry, std::nullopt);
  if (!job.attempt) {
    job.not_before.reset();
  } else if (job.attempt->stopping) {
    job.attempt->stopping->ask_again.reset();
    ask_to_stop(state, job);
  } else if (job.attempt->spared_until && *job.attempt->spared_until <= state.now) {
    job.attempt->spared_until.reset();
    ++state.prospects.for_all;
  } else {
    return stop(state, entry, job.attempt->whole_since ? StopCause::time_limit : StopCause::gang_incomplete);
  }
  state.decisions.emplace_back(Amend{job.id});
  refile(state, entry);
}

void review(State& state, JobEntry& entry) {
  if (NamedAmounts learned = needs_learned_for(state, entry.request());
      !learned.empty() && !entry.job.hold && learned != entry.job.learned_needs) {
    unbook(state, entry);
    entry.job.learned_needs = std::move(learned);
    book(state, entry);
  }
  entry.job.forecast = forecast_for(state, entry);
  state.decisions.emplace_back(Amend{entry.job.id});
  refile(state, entry);
}

void look_for_tighter_block_later(State& state, JobEntry& entry) {
  entry.job.attempt->tighten_at = state.now + kBetweenLooksForABlock;
  state.decisions.emplace_back(Amend{entry.job.id});
  refile(state, entry);
}

void set_hold(State& state, JobEntry& entry, std::optional<Hold> hold) {
  unbook_hold(state, entry);
  entry.job.hold = std::move(hold);
  book_hold(state, entry);
  state.decisions.emplace_back(Amend{entry.job.id});
  refile(state, entry);
}

void start_pods(State& state, JobEntry& entry, std::span<const PlacedPod> pods, Role role) {
  Job& job = entry.job;
  const bool whole_at_once = !job.attempt && std::ssize(pods) == entry.demand->pods;
  if (!job.attempt) begin_attempt(state, entry, role);
  Attempt& attempt = *job.attempt;
  Start start{.job = job.id, .attempt = job.attempts, .role = attempt.role};
  start.pods.reserve(pods.size());
  int rank = 0;
  for (const PlacedPod& placed : pods) {
    if (attempt.pods[rank].group != placed.group)
      rank = 0;  // Ranks need not run through the groups in order.
    while (attempt.pods[rank].group != placed.group || attempt.pods[rank].state != PodState::pending) ++rank;
    attempt.pods[rank] = {placed.group, PodState::placed, placed.seat};
    entry.claims[rank] = placed.claim;
    start.pods.push_back({rank, placed.seat});
    if (entry.demand->tied) note_arrival(state, job.request->groups[placed.group].shape.ties);
    ++entry.placed;
    --entry.pending;
    entry.gpus_held += entry.demand->groups[placed.group].shape.gpus();
  }
  if (!attempt.whole_since && (whole_at_once || has_minimum(job))) attempt.whole_since = state.now;
  state.decisions.emplace_back(std::move(start));
  reassess_usage(state, entry);
  refile(state, entry);
}

void stop(State& state, JobEntry& entry, StopCause cause, std::optional<JobId> for_job) {
  if (entry.job.attempt->stopping) return;
  entry.job.attempt->stopping = Stopping{.cause = cause, .since = state.now, .for_job = for_job};
  note_leaving(state, entry);
  if (entry.placed > 0 || entry.pending > 0) ask_to_stop(state, entry.job);
  settle(state, entry);
}

}  // namespace quoin
