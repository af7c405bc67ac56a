#include "report/html/waits.hpp"

#include <algorithm>
#include <map>

namespace quoin::inline report::inline html {
namespace {

struct SizeBand {
  MilliGpus most;
  std::string_view name;
};
constexpr SizeBand kSizeBands[] = {
    {MilliGpus(0), "No GPU"},
    {kOneGpu - MilliGpus(1), "Part of a GPU"},
    {kOneGpu, "1 GPU"},
    {whole_gpus(4), "2 to 4 GPUs"},
    {whole_gpus(8), "5 to 8 GPUs"},
    {whole_gpus(32), "9 to 32 GPUs"},
    {whole_gpus(128), "33 to 128 GPUs"},
    {MilliGpus(INT64_MAX), "Over 128 GPUs"},
};

struct GroupMembers {
  std::string_view name;
  double rank = 0;  // Lowest first.
  std::vector<std::size_t> jobs;
};

std::vector<GroupMembers> ranked_groups(const Trace& trace, GroupBy by) {
  std::map<std::string_view, GroupMembers> by_name;
  for (std::size_t job = 0; job < trace.jobs.size(); ++job) {
    const JobRequest& request = *trace.jobs[job].request;
    std::string_view name = by == GroupBy::queue ? request.queue : request.user;
    if (by == GroupBy::size)
      name = std::ranges::lower_bound(kSizeBands, request.gpus(), {}, &SizeBand::most)->name;
    GroupMembers& group = by_name[name];
    group.name = name;
    group.jobs.push_back(job);
    const double gpus = in_gpus(request.gpus());
    group.rank =
        by == GroupBy::size ? gpus : group.rank - gpus * in_seconds(trace.jobs[job].behaviour.duration);
  }
  std::vector<GroupMembers> groups;
  groups.reserve(by_name.size());
  for (auto& [name, group] : by_name) groups.push_back(std::move(group));
  std::ranges::sort(groups, {}, [](const GroupMembers& group) { return std::pair(group.rank, group.name); });
  return groups;
}

std::optional<double> mean_wait_of(const std::vector<std::size_t>& jobs, const JobWaits& waits) {
  double total = 0;
  double count = 0;
  for (const std::size_t job : jobs) {
    total += waits[job].value_or(0);
    count += waits[job] ? 1 : 0;
  }
  return count > 0 ? std::optional(total / count) : std::nullopt;
}

}  // namespace

void for_each_wait(const Trace& trace, const PolicyRun& run, const WaitVisitor& visit) {
  const sim::History& history = run.history;
  std::vector<Time> queued_since(trace.jobs.size(), kNever);
  for (const sim::AttemptRecord& attempt : history.attempts) {
    const Time first_run = history.jobs[attempt.job].first_run;
    if (attempt.pods.empty() || attempt.end < first_run) continue;
    const Time start = std::ranges::min(attempt.pods, {}, &sim::PodRecord::start).start;
    Time& since = queued_since[attempt.job];
    if (since < start) visit(attempt.job, since, start);
    since = attempt.outcome == sim::Outcome::evicted || attempt.outcome == sim::Outcome::failed ? attempt.end
                                                                                                : kNever;
  }
  for (std::size_t job = 0; job < trace.jobs.size(); ++job) {
    const sim::JobRecord& record = history.jobs[job];
    const bool unknown = run.role == ComparisonRole::recorded && record.first_run == kNever;
    if (record.unschedulable || unknown || trace.jobs[job].submit > history.end) continue;
    visit(job, trace.jobs[job].submit,
          std::max(trace.jobs[job].submit, std::min(record.first_run, history.end)));
    if (record.finished == kNever && queued_since[job] < history.end)
      visit(job, queued_since[job], history.end);
  }
}

JobWaits waits_of(const Trace& trace, const PolicyRun& run) {
  JobWaits waits(trace.jobs.size());
  for_each_wait(trace, run, [&](std::size_t job, Time from, Time to) {
    waits[job] = waits[job].value_or(0) + in_seconds(to - from);
  });
  return waits;
}

WaitTotals total_waits(const Trace& trace, const JobWaits& waits) {
  WaitTotals totals;
  std::vector<double> known;
  for (std::size_t job = 0; job < waits.size(); ++job) {
    if (!waits[job]) continue;
    known.push_back(*waits[job]);
    totals.mean += *waits[job];
    totals.gpu_hours += *waits[job] * in_gpus(trace.jobs[job].request->gpus()) / 3600;
  }
  if (known.empty()) return totals;
  std::ranges::sort(known);
  totals.mean /= static_cast<double>(known.size());
  totals.p90 = known[known.size() * 9 / 10];
  totals.longest = known.back();
  return totals;
}

std::vector<WaitGroup> group_waits(const Trace& trace, const std::vector<JobWaits>& waits, GroupBy by) {
  std::vector<GroupMembers> members = ranked_groups(trace, by);
  const std::size_t all = members.size();
  for (; members.size() > kMostWaitGroups; members.pop_back()) {
    std::vector<std::size_t>& rest = members[kMostWaitGroups - 1].jobs;
    rest.insert(rest.end(), members.back().jobs.begin(), members.back().jobs.end());
  }
  std::vector<WaitGroup> groups;
  for (const GroupMembers& group : members) {
    groups.push_back({.name = group.name, .jobs = std::ssize(group.jobs)});
    for (const JobWaits& column : waits) groups.back().mean_waits.push_back(mean_wait_of(group.jobs, column));
  }
  if (all > kMostWaitGroups) {
    groups.back().name = {};
    groups.back().merged = static_cast<std::int64_t>(all - kMostWaitGroups + 1);
  }
  return groups;
}

}  // namespace quoin::inline report::inline html
