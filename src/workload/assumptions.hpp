#pragma once

#include <string_view>

#include "base/error.hpp"
#include "workload/trace.hpp"

namespace quoin::inline workload {

// From COLUMN=VALUE: gives the value to each job that has none in that column, and notes how many did.
Result<void> assume(Trace& trace, std::string_view assumption);

// Notes each fact that no job of the trace gives, and what the results therefore leave out.
void note_what_is_missing(Trace& trace);

}  // namespace quoin::inline workload
