#include "core/jobs/conditions.hpp"

#include <algorithm>
#include <utility>

#include "core/jobs/lifecycle.hpp"

namespace quoin {
namespace {

bool has_turns(const std::optional<ArrayTask>& task) { return task && task->limit > 0; }

bool is_still_open(State& state, JobId job_or_array) {
  return state.jobs.find(job_or_array) != nullptr || state.ties.has_open_tasks(job_or_array);
}

void tell_followers_of(State& state, JobId name, const Job& ended, std::vector<JobId>& let_down) {
  const bool finished = ended.state == JobState::finished;
  const bool over = !is_still_open(state, name);
  if (finished && !over) return;
  const auto is_named = [&](const Prerequisite& prerequisite) { return prerequisite.job == name; };
  for (const JobId id : state.ties.followers_of(name)) {
    JobEntry& follower = state.jobs.at(id);
    Conditions conditions = follower.job.conditions;
    if (follower.job.let_down_by) continue;
    if (!finished && std::ranges::count(conditions.after, Prerequisite{name}) > 0) {
      follower.job.let_down_by = ended.id;
      let_down.push_back(id);
    } else if (over) {
      std::erase_if(conditions.after, is_named);
      set_conditions(state, follower, std::move(conditions));
    }
  }
}

void change_conditions(State& state, JobEntry& entry, Conditions conditions) {
  Job& job = entry.job;
  state.ties.remove(job);
  job.conditions = std::move(conditions);
  state.ties.add(job);
  if (!job.conditions.are_met()) return set_hold(state, entry, std::nullopt);
  // Time out of the line earns no reservation.
  job.queued = state.now;
  if (job.attempts == 0) job.eligible = state.now;
  review(state, entry);
}

}  // namespace

Conditions first_conditions(State& state, const JobSubmitted& event) {
  Conditions conditions{.withheld = event.withheld, .awaits_turn = has_turns(event.task)};
  for (const Prerequisite& prerequisite : event.after) {
    if (is_still_open(state, prerequisite.job)) conditions.after.push_back(prerequisite);
  }
  return conditions;
}

std::optional<JobId> just_let_down_by(const State& state, const std::vector<Prerequisite>& after) {
  if (after.empty()) return std::nullopt;
  const auto needs = [&](JobId name) { return std::ranges::count(after, Prerequisite{name}) > 0; };
  for (const Decision& decision : state.decisions) {
    const Close* close = std::get_if<Close>(&decision);
    if (close == nullptr || close->job.state == JobState::finished) continue;
    const Job& ended = close->job;
    if (needs(ended.id) || (ended.task && needs(ended.task->array))) return ended.id;
  }
  return std::nullopt;
}

void set_conditions(State& state, JobEntry& entry, Conditions conditions) {
  // A task that cannot use its turn must not keep it from the rest.
  if (conditions.withheld && has_turns(entry.job.task)) conditions.awaits_turn = true;
  if (conditions == entry.job.conditions) return;
  change_conditions(state, entry, std::move(conditions));
  pass_turns(state, entry.job);
}

void pass_turns(State& state, const Job& job) {
  if (!has_turns(job.task)) return;
  while (const std::optional<JobId> next = state.ties.due_a_turn(*job.task))
    change_conditions(state, state.jobs.at(*next), {});
}

std::vector<JobId> tell_followers(State& state, const Job& ended) {
  std::vector<JobId> let_down;
  tell_followers_of(state, ended.id, ended, let_down);
  if (ended.task && ended.task->array != ended.id)
    tell_followers_of(state, ended.task->array, ended, let_down);
  return let_down;
}

}  // namespace quoin
