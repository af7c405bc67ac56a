#pragma once

#include <set>

#include "exec/posix.hpp"

namespace quoin::agent {

constexpr std::chrono::days kLogsAreKeptFor{30};

// Removes the logs that have not changed for that long, but for those `in_use`. It never fails.
void remove_old_logs(const Path& folder, const std::set<Path>& in_use);

}  // namespace quoin::agent
