#include "workload/trace.hpp"

#include <algorithm>
#include <utility>

namespace quoin::inline workload {

// Jobs are large, so this sorts their places and then moves each job once.
void sort_by_submit(std::vector<TraceJob>& jobs) {
  if (std::ranges::is_sorted(jobs, {}, &TraceJob::submit)) return;
  std::vector<std::pair<Time, std::size_t>> sources(jobs.size());
  for (std::size_t at = 0; at < jobs.size(); ++at) sources[at] = {jobs[at].submit, at};
  std::ranges::sort(sources);
  for (std::size_t first = 0; first < jobs.size(); ++first) {
    if (sources[first].second == first) continue;
    TraceJob displaced = std::move(jobs[first]);
    for (std::size_t hole = first; sources[hole].second != hole;) {
      const std::size_t source = std::exchange(sources[hole].second, hole);
      jobs[hole] = source == first ? std::exchange(displaced, {}) : std::move(jobs[source]);
      hole = source;
    }
  }
}

}  // namespace quoin::inline workload
