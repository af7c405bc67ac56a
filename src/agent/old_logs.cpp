#include "agent/old_logs.hpp"

namespace quoin::agent {

void remove_old_logs(const Path& folder, const std::set<Path>& in_use) {
  namespace fs = std::filesystem;
  const fs::file_time_type oldest_kept = fs::file_time_type::clock::now() - kLogsAreKeptFor;
  std::error_code error;  // The next sweep tries again.
  for (fs::directory_iterator log(folder, error); log != fs::directory_iterator(); log.increment(error)) {
    const fs::file_time_type changed = log->last_write_time(error);
    if (!error && changed < oldest_kept && !in_use.contains(log->path())) fs::remove(log->path(), error);
  }
}

}  // namespace quoin::agent
