#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "report/comparison.hpp"

namespace quoin::inline report::inline html {

// In seconds, by the job's place in the trace. Unset: it can never run, or its start was not recorded.
using JobWaits = std::vector<std::optional<double>>;

// Calls `visit(job, from, to)` for each stretch that a job spent in the queue: before its first start, after
// an eviction or a fault, and up to the end of the replay. A reclaimed job is idle, and so is not waiting.
using WaitVisitor = std::function<void(std::size_t, Time, Time)>;
void for_each_wait(const Trace& trace, const PolicyRun& run, const WaitVisitor& visit);

JobWaits waits_of(const Trace& trace, const PolicyRun& run);

struct WaitTotals {
  double mean = 0;  // Seconds, as are the next two.
  double p90 = 0;
  double longest = 0;
  double gpu_hours = 0;  // Each job's wait times its GPUs.
};
WaitTotals total_waits(const Trace& trace, const JobWaits& waits);

struct WaitGroup {
  std::string_view name;
  std::int64_t merged = 0;  // If not 0, it has no name, and stands for this many small groups.
  std::int64_t jobs = 0;
  std::vector<std::optional<double>> mean_waits;  // By run.
};

enum class GroupBy { size, queue, user };
constexpr std::size_t kMostWaitGroups = 12;

// Sizes rise. Queues and users come by the GPU time that they ask for, most first.
std::vector<WaitGroup> group_waits(const Trace& trace, const std::vector<JobWaits>& waits, GroupBy by);

}  // namespace quoin::inline report::inline html
