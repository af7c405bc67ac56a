#pragma once

#include "core/state.hpp"

// What happens as windows draw near and end.
namespace quoin {

// When a window next changes anything for the job. It is `state.now` if that is overdue.
Time next_window_edge(const State& state, const JobEntry& entry);
// When a running job will have been stopped for a window, or kNever.
Time gone_for_window(const State& state, const JobEntry& entry);

// Narrows the demands of jobs that are newly barred, drops their holds there, and stops those that resume.
void cross_window_edges(State& state);
// Leaves the indexes stale if it forgets any.
void forget_ended_windows(State& state);
Time next_window_step(const State& state);

std::vector<WindowSummary> summarize_windows(const State& state);

}  // namespace quoin
