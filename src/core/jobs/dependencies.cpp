#include "core/jobs/dependencies.hpp"

namespace quoin::core::inline jobs {

void Dependencies::add(const Job& job) {
  const Conditions& conditions = job.conditions;
  for (const Prerequisite& prerequisite : conditions.after) followers_[prerequisite.job].insert(job.id);
  if (!job.task) return;
  Array& array = arrays_[job.task->array];
  ++array.open;
  if (!conditions.awaits_turn) ++array.turns_taken;
  if (conditions == Conditions{.awaits_turn = true}) array.ready.insert(job.id);
}

void Dependencies::remove(const Job& job) {
  for (const Prerequisite& prerequisite : job.conditions.after) {
    std::set<JobId>& followers = followers_[prerequisite.job];
    followers.erase(job.id);
    if (followers.empty()) followers_.erase(prerequisite.job);
  }
  if (!job.task) return;
  Array& array = arrays_.at(job.task->array);
  if (!job.conditions.awaits_turn) --array.turns_taken;
  array.ready.erase(job.id);
  if (--array.open == 0) arrays_.erase(job.task->array);
}

std::vector<JobId> Dependencies::followers_of(JobId prerequisite) const {
  const auto known = followers_.find(prerequisite);
  if (known == followers_.end()) return {};
  return {known->second.begin(), known->second.end()};
}

std::optional<JobId> Dependencies::due_a_turn(const ArrayTask& task) const {
  const auto known = arrays_.find(task.array);
  if (known == arrays_.end()) return std::nullopt;
  const Array& array = known->second;
  if (array.ready.empty() || array.turns_taken >= task.limit) return std::nullopt;
  return *array.ready.begin();
}

}  // namespace quoin::core::inline jobs
