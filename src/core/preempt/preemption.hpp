#pragma once

#include "core/order/line.hpp"
#include "core/preempt/planner.hpp"

namespace quoin {

// If there is a complete plan for the job, tells its victims to stop and holds their seats for it.
bool try_to_preempt(State& state, JobEntry& entry, Precedence precedence);

// The same for a job that could start spread over `loose_tier`, if a tighter block can be cleared cheaply.
bool try_to_preempt_for_tight_block(State& state, JobEntry& entry, Precedence precedence, Tier loose_tier);

// The same for a job that runs spread wider than it need be, and saves when told to stop. It moves to the
// block.
bool try_to_tighten(State& state, JobEntry& entry);

// Gives the job its hold, in place of any of `outranked` there, and tells the victims to stop.
void carry_out(State& state, JobEntry& entry, const EvictionPlan& plan, StopCause cause,
               const std::vector<JobId>& outranked);

// Whether a window may keep the job from the plan's seats by the time that its victims have left them.
bool would_be_barred(const State& state, const JobEntry& entry, const EvictionPlan& plan);

}  // namespace quoin
