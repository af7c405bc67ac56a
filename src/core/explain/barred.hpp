#pragma once

#include "core/state.hpp"

namespace quoin {

// Why a job with no hold waits, if a window keeps it from nodes that it could use.
std::optional<Explanation> explain_by_windows(State& state, const JobEntry& entry);

}  // namespace quoin
