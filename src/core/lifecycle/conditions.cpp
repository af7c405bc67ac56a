// How a job enters and leaves the table, and what keeps it out of line: a hold, other jobs, or its array.

#include <algorithm>
#include <utility>

#include "core/lifecycle/lifecycle.hpp"

namespace quoin::core::inline lifecycle {
namespace {

bool has_turns(const std::optional<ArrayTask>& task) { return task && task->limit > 0; }

bool is_still_open(JobTable& jobs, JobId job_or_array) {
  return jobs.find(job_or_array) != nullptr || jobs.dependencies().has_open_tasks(job_or_array);
}

// A prerequisite that has closed without finishing since the last pass, which the driver cannot know yet.
std::optional<JobId> just_failed_dependency(const std::vector<Decision>& decisions,
                                            const std::vector<Prerequisite>& after) {
  if (after.empty()) return std::nullopt;
  const auto needs = [&](JobId name) { return std::ranges::count(after, Prerequisite{name}) > 0; };
  for (const Decision& decision : decisions) {
    const Close* close = std::get_if<Close>(&decision);
    if (close == nullptr || close->job.state == JobState::finished) continue;
    const Job& ended = close->job;
    if (needs(ended.id) || (ended.task && needs(ended.task->array))) return ended.id;
  }
  return std::nullopt;
}

}  // namespace

void Lifecycle::apply(JobSubmitted event) {
  keeper_.rebuild_if_stale();
  Conditions conditions{.on_hold = event.on_hold, .throttled = has_turns(event.task)};
  for (const Prerequisite& prerequisite : event.after) {
    if (is_still_open(books_.jobs, prerequisite.job)) conditions.after.push_back(prerequisite);
  }
  JobEntry* entry = books_.jobs.insert({.id = event.job,
                                        .request = std::move(event.request),
                                        .submitted = view_.now(),
                                        .queued = view_.now(),
                                        .conditions = std::move(conditions),
                                        .task = event.task});
  if (entry == nullptr) return;
  entry->job.learned_needs = needs_.expected_of(entry->request());
  keeper_.book(*entry);
  entry->job.failed_dependency = just_failed_dependency(books_.decisions, event.after);
  if (entry->job.failed_dependency) return close(event.job, JobState::cancelled);
  release_array_tasks(entry->job);
  books_.capacity.note_request(entry->request());
}

void Lifecycle::apply(const JobPutOnHold& event) {
  JobEntry* entry = open_job(event.job);
  if (entry == nullptr || entry->job.attempt) return;
  Conditions conditions = entry->job.conditions;
  conditions.on_hold = true;
  set_conditions(*entry, std::move(conditions));
}

void Lifecycle::apply(const JobReleased& event) {
  JobEntry* entry = open_job(event.job);
  if (entry == nullptr) return;
  Conditions conditions = entry->job.conditions;
  conditions.on_hold = false;
  set_conditions(*entry, std::move(conditions));
  if (!std::exchange(entry->job.parked, false)) return;
  entry->job.queued = view_.now();
  review(event.job);
}

void Lifecycle::set_conditions(JobEntry& entry, Conditions conditions) {
  // A task that cannot use its turn must not keep it from the rest.
  if (conditions.on_hold && has_turns(entry.job.task)) conditions.throttled = true;
  if (conditions == entry.job.conditions) return;
  change_conditions(entry, std::move(conditions));
  release_array_tasks(entry.job);
}

// A job whose conditions are now met begins its wait in line, and one whose are not gives up its seats.
void Lifecycle::change_conditions(JobEntry& entry, Conditions conditions) {
  Job& job = entry.job;
  books_.jobs.set_conditions(entry, std::move(conditions));
  if (!job.conditions.are_met()) return nominate(job.id, std::nullopt);
  job.queued = view_.now();  // Time out of line does not count as waiting.
  if (job.attempts == 0) job.eligible = view_.now();
  review(job.id);
}

// Gives the turns that are free in the job's array, if it has one, to the tasks that are next.
void Lifecycle::release_array_tasks(const Job& job) {
  if (!has_turns(job.task)) return;
  while (const std::optional<JobId> next = view_.jobs.dependencies().due_a_turn(*job.task))
    change_conditions(books_.jobs.at(*next), {});
}

// Tells the jobs that wait for one that has left the table. Returns those that must now be cancelled.
std::vector<JobId> Lifecycle::notify_dependents(const Job& ended) {
  release_array_tasks(ended);
  const bool finished = ended.state == JobState::finished;
  std::vector<JobId> to_cancel;
  const auto notify_dependents_of = [&](JobId name) {
    const bool over = !is_still_open(books_.jobs, name);
    if (finished && !over) return;
    for (const JobId id : view_.jobs.dependencies().dependents_of(name)) {
      JobEntry& dependent = books_.jobs.at(id);
      Conditions conditions = dependent.job.conditions;
      if (dependent.job.failed_dependency) continue;
      if (!finished && std::ranges::count(conditions.after, Prerequisite{name}) > 0) {
        dependent.job.failed_dependency = ended.id;
        to_cancel.push_back(id);
      } else if (over) {
        std::erase_if(conditions.after, [&](const Prerequisite& one) { return one.job == name; });
        set_conditions(dependent, std::move(conditions));
      }
    }
  };
  notify_dependents_of(ended.id);
  if (ended.task && ended.task->array != ended.id) notify_dependents_of(ended.task->array);
  return to_cancel;
}

// A loop, since a chain of jobs may be longer than the stack is deep.
void Lifecycle::close(JobId id, JobState outcome) {
  std::vector<JobId> closing = {id};
  for (std::size_t next = 0; next < closing.size(); ++next) {
    JobEntry& entry = books_.jobs.at(closing[next]);
    keeper_.set_nomination(entry, std::nullopt);
    keeper_.unfile(entry);
    Job job = books_.jobs.extract(closing[next]);
    job.state = next == 0 ? outcome : JobState::cancelled;
    std::ranges::copy(notify_dependents(job), std::back_inserter(closing));
    books_.decisions.emplace_back(Close{std::move(job)});
  }
}

}  // namespace quoin::core::inline lifecycle
