#include "core/jobs/restating.hpp"

#include "core/jobs/booking.hpp"
#include "core/usage/monitor.hpp"

namespace quoin {

void restate(State& state, Job job) {
  const bool is_new = state.jobs.find(job.id) == nullptr;
  forget(state, job.id);
  if (job.state != JobState::waiting && job.state != JobState::running) return;
  job.queued = std::max(job.queued, job.submitted);
  job.hold.reset();
  JobEntry& entry = *state.jobs.insert(std::move(job));
  state.ties.add(entry.job);
  if (!state.indexes_are_stale) book(state, entry);
  if (is_new && state.mix.note(entry.request())) state.placer.reset();
}

void forget(State& state, JobId job) {
  rebuild_indexes_if_stale(state);
  JobEntry* entry = state.jobs.find(job);
  if (entry == nullptr) return;
  for (int rank = 0; rank < std::ssize(entry->claims); ++rank) {
    if (entry->job.attempt->pods[rank].state == PodState::placed) forget_pod(state, *entry, rank);
  }
  if (entry->placed > 0) ++state.openings;
  unbook(state, *entry);
  state.ties.remove(entry->job);
  state.jobs.erase(job);
}

}  // namespace quoin
