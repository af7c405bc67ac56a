#include "core/explain/explain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/format.hpp"
#include "core/explain/barred.hpp"
#include "core/explain/gated.hpp"
#include "core/explain/shortage.hpp"
#include "core/explain/start_estimates.hpp"
#include "core/explain/tied.hpp"
#include "core/jobs/booking.hpp"
#include "core/order/line.hpp"
#include "core/preempt/victims.hpp"
#include "core/quota/starvation.hpp"

namespace quoin {
namespace {

std::string time_until(const State& state, Time time) {
  return describe_span(std::max(time - state.now, Duration()));
}

Explanation explain_running(const State& state, const JobEntry& entry) {
  const auto& stopping = entry.job.attempt->stopping;
  if (stopping && stopping->for_job == entry.job.id) return {"it is moving to a tighter block of GPUs"};
  if (stopping && is_eviction(stopping->cause)) {
    return {fmt::format("it is being stopped to make room for job {}", stopping->for_job->value())};
  }
  if (stopping && stopping->cause == StopCause::window)
    return {"it is being stopped, since its nodes are reserved"};
  if (!entry.ticket) return {};
  return {fmt::format("{} of its {} have no room yet{}", entry.pending, plural(entry.request().pods(), "pod"),
                      under_ties(*state.ledger, *entry.demand))};
}

Explanation explain_conditions(const State& state, const Job& job) {
  const std::vector<Prerequisite>& after = job.conditions.after;
  if (job.conditions.withheld) return {"it is held", "releasing it"};
  if (after.empty()) {
    return {fmt::format("array {} runs at most {} at once", job.task->array.value(),
                        plural(job.task->limit, "task")),
            "one of its other tasks ending"};
  }
  const Prerequisite& first = after.front();
  return {fmt::format("it waits for {} {} to {}{}", state.ties.has_open_tasks(first.job) ? "array" : "job",
                      first.job.value(), first.any_end ? "end" : "finish",
                      after.size() > 1 ? fmt::format(", and for {} more", after.size() - 1) : ""),
          after.size() > 1 ? "their ends" : "its end"};
}

Explanation explain_quota(const State& state, const JobEntry& entry, const QuotaBlock& block) {
  const Account& account = *block.account;
  const QueueSpec& queue = (account.is_user ? *account.parent : account).spec;
  if (block.kind == QuotaBlock::Kind::budget) {
    return {fmt::format("queue '{}' has used its budget of {} GPU-hours for {}", queue.name, *queue.budget,
                        describe_span(state.accounts.window())),
            "earlier use ageing out of that window, or a larger budget"};
  }
  if (block.kind == QuotaBlock::Kind::pinned_would_borrow) {
    return {fmt::format("it is not preemptible, so it cannot borrow, and such jobs hold {} of the {} "
                        "guaranteed to queue '{}'",
                        format_gpus(account.charge.pinned), describe_gpus(queue.guarantee), queue.name),
            "one of those jobs ending, or submitting it as preemptible"};
  }
  return {
      fmt::format("it needs {}, and {}queue '{}' holds {} of {} allowed", describe_gpus(entry.demand->gpus),
                  account.is_user ? fmt::format("user '{}' in ", account.spec.name) : "", queue.name,
                  format_gpus(account.charge.held + account.charge.promised),
                  format_gpus(*account.spec.limit)),
      fmt::format("another job of that {} ending, or a higher limit", account.is_user ? "user" : "queue")};
}

Explanation explain_hold(const State& state, const Hold& hold) {
  switch (hold.kind) {
    case HoldKind::probes:
      return {"its GPUs are being probed for faults", "the probes ending"};
    case HoldKind::eviction:
      return {"other jobs are being stopped to make room for it", "their exit, which their grace bounds"};
    case HoldKind::tight_block:
      return {"it could start spread out, but a tighter block of GPUs is expected to come free",
              fmt::format("that block, or {} more of waiting", time_until(state, *hold.until))};
    case HoldKind::reservation:
      break;
  }
  return {"GPUs are reserved for it, and it waits for the jobs on them to end",
          "those jobs, or others as large, ending"};
}

// The first job but for whose hold this one would fit.
const JobEntry* holder_in_the_way(State& state, const JobEntry& entry) {
  Transaction transaction(*state.ledger);
  for (const JobId id : state.holders) {
    lift_hold(transaction, state.jobs.at(id));
    if (state.placer->place(transaction, *entry.demand, {})) return &state.jobs.at(id);
  }
  return nullptr;
}

std::optional<Time> first_end_of_protection(const State& state, const JobEntry& entry) {
  const Stake stake = stake_of(entry.ticket->lane);
  if (!state.settings().preemption || !entry.request().evicts || !might_have_victims(state, stake))
    return std::nullopt;
  for (const auto& [time, id] : state.alarms) {
    const JobEntry& other = state.jobs.at(id);
    if (other.job.attempt && other.job.attempt->spared_until == time &&
        may_evict(state.accounts, stake, stake_held_by(other)))
      return time;
  }
  return std::nullopt;
}

std::string remedy_for_shortage(const State& state, const JobEntry& entry) {
  std::string remedy = "running jobs ending, or asking for less";
  if (entry.demand->required_tier) remedy += ", or dropping its required level";
  const auto& evictable = state.preemptible_by_priority;
  if (state.settings().preemption && entry.request().evicts && !state.accounts.has_quotas() &&
      !evictable.empty() && evictable.begin()->first >= entry.request().priority) {
    remedy += fmt::format("; above priority {} it could evict some", evictable.begin()->first);
  }
  if (state.settings().reservations == Reservations::when_due && !entry.ticket->lane.overdue) {
    remedy += fmt::format("; in {} it can have GPUs reserved",
                          time_until(state, entry.job.queued + state.settings().reserve_after));
  }
  return remedy;
}

Explanation explain_waiting(State& state, const JobEntry& entry) {
  if (entry.job.hold) return explain_by_health(state, entry).value_or(explain_hold(state, *entry.job.hold));
  if (const auto block =
          quota_block(state.accounts, stake_of(entry.ticket->lane), Leavers::still_count, state.now)) {
    return explain_quota(state, entry, *block);
  }
  if (const auto ahead = StarvationGuard(state).ahead_of(*entry.ticket)) {
    return {fmt::format("job {} is ahead of it, and waits for room under a limit that they share",
                        ahead->value()),
            "that job starting"};
  }
  if (const auto barred = explain_by_windows(state, entry)) return *barred;
  if (const auto unwell = explain_by_health(state, entry)) return *unwell;
  if (const auto spared = first_end_of_protection(state, entry)) {
    return {describe_shortage(*state.ledger, entry.request(), *entry.demand) +
                ", and jobs that it may evict are still protected",
            fmt::format("their minimum run time passing, the first in {}", time_until(state, *spared))};
  }
  if (state.settings().head_blocks) {
    if (const JobId first = Line(state).next()->ticket.rank.job; first != entry.job.id) {
      return {fmt::format("job {} is ahead of it, and nothing may pass", first.value()),
              "the jobs ahead of it starting"};
    }
  }
  if (const JobEntry* holder = holder_in_the_way(state, entry)) {
    const bool lendable = !is_firm(holder->job.hold->kind);
    return {fmt::format("the free GPUs are {} for job {}", lendable ? "reserved" : "held",
                        holder->job.id.value()),
            lendable ? "that job starting, or a time limit short enough to end before it does"
                     : "that job starting"};
  }
  return {describe_shortage(*state.ledger, entry.request(), *entry.demand),
          remedy_for_shortage(state, entry)};
}

}  // namespace

Explanation explain_job(State& state, const JobEntry& entry) {
  const Job& job = entry.job;
  if (job.attempt) return explain_running(state, entry);
  if (entry.never)
    return {
        .reason = *entry.never, .remedy = "a change to the request or to the cluster", .never_fits = true};
  if (job.parked) return {"it sat idle, and so was saved and stopped", "releasing it"};
  if (!job.conditions.are_met()) return explain_conditions(state, job);
  if (job.not_before) {
    return {fmt::format("its start was refused ({}); it tries again in {}", job.refusal,
                        time_until(state, *job.not_before)),
            "mending what refused it", job.not_before};
  }
  Explanation explanation = explain_waiting(state, entry);
  if (!state.start_estimates || state.releases.first_time() <= state.now)
    state.start_estimates = estimate_starts(state);
  if (const auto start = state.start_estimates->find(job.id); start != state.start_estimates->end())
    explanation.start = start->second;
  return explanation;
}

}  // namespace quoin
