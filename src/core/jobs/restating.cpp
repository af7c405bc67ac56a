#include "core/jobs/restating.hpp"

#include <algorithm>
#include <utility>

#include "core/jobs/booking.hpp"
#include "core/jobs/conditions.hpp"
#include "core/jobs/indexing.hpp"
#include "core/jobs/lifecycle.hpp"
#include "core/usage/appetite.hpp"
#include "core/usage/monitor.hpp"

namespace quoin {
namespace {

std::span<const Pod> pods_in_attempt(const Job& job) {
  if (!job.attempt) return {};
  return job.attempt->pods;
}

// The ranks that are placed in `one`, and are not the same pod in the same seat in `other`.
std::vector<int> ranks_placed_only_in(const Job& one, const Job& other) {
  const std::span<const Pod> ours = pods_in_attempt(one);
  const std::span<const Pod> theirs = pods_in_attempt(other);
  std::vector<int> ranks;
  for (std::size_t rank = 0; rank < ours.size(); ++rank) {
    if (ours[rank].state != PodState::placed) continue;
    const bool same =
        one.attempts == other.attempts && rank < theirs.size() && theirs[rank].state == PodState::placed &&
        theirs[rank].seat == ours[rank].seat &&
        one.request->groups[ours[rank].group].shape == other.request->groups[theirs[rank].group].shape;
    if (!same) ranks.push_back(static_cast<int>(rank));
  }
  return ranks;
}

// Takes the job off the books, on its way to becoming `next`.
void withdraw(State& state, JobEntry& entry, const Job& next) {
  const Job& job = entry.job;
  const std::vector<int> leaving = ranks_placed_only_in(job, next);
  for (const int rank : leaving) state.health.to_visit.push_back(job.attempt->pods[rank].seat.node);
  if (!leaving.empty() || (entry.placed > 0 && job.learned_needs != next.learned_needs)) ++state.openings;
  const auto exposure = [](const Job& some) {
    return std::tuple(some.request->priority, some.request->effective_preemptible(),
                      some.attempt->spared_until, some.attempt->stopping.has_value());
  };
  if (job.attempt && next.attempt && exposure(job) != exposure(next)) ++state.prospects.for_all;
  discard_readings(state, entry, leaving);
  unbook(state, entry);
}

// As with a foreign claim, a hold on the node may no longer be good, and a node that is down stops the job.
void note_new_seats(State& state, const Job& job, const std::vector<int>& ranks) {
  for (const int rank : ranks) {
    const Pod& pod = job.attempt->pods[rank];
    if (pod.seat.node.value() >= state.inventory.nodes().size()) state.indexes_are_stale = true;
    if (state.inventory.entry(pod.seat.node).state != NodeState::ready || state.picture_complete)
      state.changed_nodes.push_back(pod.seat.node);
    note_arrival(state, job.request->groups[pod.group].shape.ties);
  }
}

void complete_facts(const State& state, Job& job) {
  job.queued = std::max(job.queued, job.submitted);
  job.state = job.attempt ? JobState::running : JobState::waiting;
  if (job.attempt && !job.attempt->whole_since && has_minimum(job)) job.attempt->whole_since = state.now;
}

void keep_hold_if_it_suits(State& state, JobEntry& entry, Hold hold) {
  const auto& attempt = entry.job.attempt;
  if (attempt ? !attempt->stopping || !is_firm(hold.kind) : !entry.ticket) return;
  entry.job.hold = std::move(hold);
  book_hold(state, entry);
  refile(state, entry);
}

}  // namespace

void restate(State& state, Job job) {
  if (job.state != JobState::waiting && job.state != JobState::running) return forget(state, job.id);
  complete_facts(state, job);
  std::optional<Hold> hold = std::exchange(job.hold, std::nullopt);
  JobEntry* entry = state.jobs.find(job.id);
  const bool is_new = entry == nullptr;
  if (is_new) entry = state.jobs.insert({.id = job.id});
  const std::vector<int> arriving = ranks_placed_only_in(job, entry->job);
  if (entry->demand) {
    rebuild_indexes_if_stale(state);
    withdraw(state, *entry, job);
  }
  if (is_new && !job.attempt) job.learned_needs = needs_learned_for(state, *job.request);
  state.ties.remove(entry->job);
  entry->job = std::move(job);
  state.ties.add(entry->job);
  note_new_seats(state, entry->job, arriving);
  if (is_new && state.mix.note(entry->request())) state.placer.reset();

  // While the indexes are stale it is left for the next rebuild, so that thousands of jobs cost only one.
  if (!state.indexes_are_stale) {
    const std::shared_ptr<Demand> before = entry->unbarred;
    book(state, *entry);
    if (hold && entry->unbarred == before) keep_hold_if_it_suits(state, *entry, std::move(*hold));
  }
  const std::span<const Pod> pods = pods_in_attempt(entry->job);
  if (entry->job.attempt && std::ranges::count(pods, PodState::placed, &Pod::state) == 0) {
    rebuild_indexes_if_stale(state);
    settle(state, *entry);
  }
}

void forget(State& state, JobId job) {
  JobEntry* entry = state.jobs.find(job);
  if (entry == nullptr) return;
  rebuild_indexes_if_stale(state);
  withdraw(state, *entry, {});
  Job gone = std::move(entry->job);
  state.ties.remove(gone);
  state.jobs.erase(job);
  // Like any prerequisite that the engine does not know, it counts as met.
  gone.state = JobState::finished;
  pass_turns(state, gone);
  std::ignore = tell_followers(state, gone);
}

}  // namespace quoin
