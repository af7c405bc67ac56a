#pragma once

#include <optional>
#include <string>

#include "base/lookahead.hpp"
#include "workload/trace_file.hpp"

namespace quoin::inline workload::inline slurm {

constexpr std::size_t kSacctLookahead = 64 << 10;

// Reads the output of Slurm's sacct, in any of its forms. Takes nothing from a text of another kind.
// Throws InputError.
std::optional<Trace> read_if_sacct(const std::string& path, Lookahead& text, const TraceOptions& options);

}  // namespace quoin::inline workload::inline slurm
