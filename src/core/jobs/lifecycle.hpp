#pragma once

#include "core/state.hpp"

// Every change to a job's facts. Any of these may close the job, after which its entry is gone.
namespace quoin {

void submit(State& state, JobSubmitted event);
void add_pods(State& state, JobEntry& entry, const PodsAdded& event);
void cancel(State& state, JobEntry& entry);
void withhold(State& state, JobEntry& entry);
void release(State& state, JobEntry& entry);
void end_pod(State& state, JobEntry& entry, const PodEnded& event);
// Ends the attempt if it holds no seat and can get none.
void settle(State& state, JobEntry& entry);
void note_refused_stop(State& state, JobEntry& entry);
void ring_alarm(State& state, JobEntry& entry);
// Gives a waiting job a fresh forecast, and the place in line that its wait has earned.
void review(State& state, JobEntry& entry);

void look_for_tighter_block_later(State& state, JobEntry& entry);

// Replaces whatever hold the job has. Its seats need not be free.
void set_hold(State& state, JobEntry& entry, std::optional<Hold> hold);

// Gives the seats, already claimed, to the lowest pending ranks of their groups. Begins an attempt if need
// be.
void start_pods(State& state, JobEntry& entry, std::span<const PlacedPod> pods, Role role = Role::owner);
// Does nothing if the attempt is already stopping.
void stop(State& state, JobEntry& entry, StopCause cause, std::optional<JobId> for_job = {});

}  // namespace quoin
