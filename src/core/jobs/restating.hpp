#pragma once

#include "core/state.hpp"

// For a driver that knows better than the engine what a job is. These touch only the job's own claims.
namespace quoin {

void restate(State& state, Job job);
void forget(State& state, JobId job);

}  // namespace quoin
