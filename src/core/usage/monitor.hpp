#pragma once

#include "core/state.hpp"

// Follows readings, and works out from them what each job has to spare and how long it has been idle.
namespace quoin {

void record_reading(State& state, JobEntry& entry, const PodMeasured& event);
// Call just before a pod gives up its seat.
void forget_pod(State& state, JobEntry& entry, int rank);
// The same for pods that were never what they seemed, so nothing is learned from them.
void discard_readings(State& state, JobEntry& entry, const std::vector<int>& ranks);
// Call when the job starts to stop, gains pods, or has had its claims made anew.
void reassess_usage(State& state, JobEntry& entry);
// Lets levels that are now `lend_after` old drop out.
void forget_old_levels(State& state);

// In its current attempt.
bool was_seen_to_work(const JobEntry& entry);
UsageVerdict verdict_on(const State& state, const JobEntry& entry);
UsageFindings findings_so_far(State& state);

}  // namespace quoin
