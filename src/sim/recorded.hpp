#pragma once

#include <optional>

#include "sim/history.hpp"
#include "workload/trace.hpp"

namespace quoin::sim {

// Whether the trace says when nearly all of its jobs really ran.
bool has_recorded_runs(const Trace& trace);

// What really happened, in the form that a replay gives, so that the same code measures both.
History recorded_history(const Trace& trace, std::optional<Time> until);

}  // namespace quoin::sim
