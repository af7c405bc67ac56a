#pragma once

#include <map>

#include "core/view/view.hpp"

namespace quoin::core::inline explain {

// When the first few hundred jobs in line should start, if forecasts hold, nothing more arrives and nobody is
// evicted. It is the scheduler's own plan, made deeper.
std::map<JobId, Time> estimate_starts(const View& view);

}  // namespace quoin::core::inline explain
