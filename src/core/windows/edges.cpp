#include "core/windows/edges.hpp"

#include <algorithm>

#include "core/jobs/indexing.hpp"
#include "core/jobs/lifecycle.hpp"
#include "core/windows/bars.hpp"

namespace quoin {
namespace {

// Whether the job runs on the window's nodes without a right to, and has yet to be told to stop.
bool is_in_the_way(const State& state, const Window& window, const JobEntry& entry) {
  const std::optional<Attempt>& attempt = entry.job.attempt;
  if (!attempt || attempt->stopping || admits(window, entry)) return false;
  return std::ranges::any_of(attempt->pods, [&](const Pod& pod) {
    return pod.state == PodState::placed && covers(state, window, pod.seat.node);
  });
}

bool must_leave(const State& state, const JobEntry& entry) {
  return entry.request().resumes() && std::ranges::any_of(entry.barred_by, [&](WindowId id) {
           return is_in_the_way(state, state.windows.at(id), entry);
         });
}

bool holds_barred_seats(const State& state, const JobEntry& entry) {
  const std::optional<Hold>& hold = entry.job.hold;
  return hold && std::ranges::any_of(entry.barred_by, [&](WindowId id) {
           const Window& window = state.windows.at(id);
           return covers_any(state, window, hold->pods) || covers_any(state, window, hold->fallback);
         });
}

}  // namespace

Time next_window_edge(const State& state, const JobEntry& entry) {
  if (state.windows.empty()) return kNever;
  if (entry.barred_by != windows_barring(state, entry, state.now) || must_leave(state, entry) ||
      holds_barred_seats(state, entry))
    return state.now;
  Time next = kNever;
  for (const auto& [id, window] : state.windows) {
    if (const Time edge = barred_from(state, window, entry); edge > state.now) next = std::min(next, edge);
  }
  return next;
}

Time gone_for_window(const State& state, const JobEntry& entry) {
  Time gone = kNever;
  for (const auto& [id, window] : state.windows) {
    if (entry.request().resumes() && is_in_the_way(state, window, entry))
      gone = std::min(gone, std::max(window.from, state.now + grace_of(state, entry.job)));
  }
  return gone;
}

void cross_window_edges(State& state) {
  while (state.window_edges.first_time() <= state.now) {
    JobEntry& entry = state.jobs.at(state.window_edges.first_job());
    state.start_estimates.reset();
    narrow_demand(state, entry);
    if (holds_barred_seats(state, entry)) set_hold(state, entry, std::nullopt);
    refile(state, entry);
    if (must_leave(state, entry)) stop(state, entry, StopCause::window);
  }
}

void forget_ended_windows(State& state) {
  if (std::erase_if(state.windows, [&](const auto& one) { return one.second.until <= state.now; }) == 0)
    return;
  state.indexes_are_stale = true;
  state.start_estimates.reset();
}

Time next_window_step(const State& state) {
  Time next = state.window_edges.first_time();
  for (const auto& [id, window] : state.windows) next = std::min(next, window.until);
  return next;
}

std::vector<WindowSummary> summarize_windows(const State& state) {
  std::vector<WindowSummary> summaries;
  for (const auto& [id, window] : state.windows) {
    if (window.until <= state.now) continue;
    WindowSummary& summary = summaries.emplace_back(WindowSummary{.window = window});
    for (const auto& [release, job] : state.releases) {
      const JobEntry& entry = state.jobs.at(job);
      if (!is_in_the_way(state, window, entry)) continue;
      const std::optional<Duration> stay = longest_stay(state, entry);
      if (stay && entry.job.attempt->whole_since.value_or(state.now) + *stay <= window.from) continue;
      (entry.request().resumes() ? summary.to_be_stopped : summary.running_on).push_back(job);
    }
    std::ranges::sort(summary.to_be_stopped);
    std::ranges::sort(summary.running_on);
  }
  return summaries;
}

}  // namespace quoin
