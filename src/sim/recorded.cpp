#include "sim/recorded.hpp"

#include <algorithm>
#include <tuple>

namespace quoin::sim {
namespace {

constexpr int kLeastPercentRecorded = 95;

void add_recorded_runs(History& history, std::size_t place, const TraceJob& job, Time until) {
  Duration done{};
  int number = 0;
  for (const RecordedRun& run : job.recorded) {
    if (run.start > until) return;
    const Time start = std::max(run.start, job.submit);
    const bool is_last = &run == &job.recorded.back();
    AttemptRecord attempt{.job = place,
                          .number = ++number,
                          .end = std::clamp(run.end, start, std::max(until, start)),
                          .resumed_at = done};
    // The record does not say why an earlier run ended, and its time is part of the duration.
    if (run.end <= until) attempt.outcome = is_last ? Outcome::finished : Outcome::evicted;
    attempt.made = attempt.kept = std::min(attempt.end - start, job.behaviour.duration - done);
    done += attempt.made;
    for (const PodGroup& group : job.request->groups) {
      for (int pod = 0; pod < group.count; ++pod)
        attempt.pods.push_back(
            {.pod = static_cast<int>(attempt.pods.size()), .start = start, .gpus = group.shape.gpus});
    }
    JobRecord& record = history.jobs[place];
    record.first_run = std::min(record.first_run, start);
    if (attempt.outcome == Outcome::finished) record.finished = attempt.end;
    history.end = std::max(history.end, attempt.end);
    history.attempts.push_back(std::move(attempt));
  }
}

}  // namespace

bool has_recorded_runs(const Trace& trace) {
  const auto recorded =
      std::ranges::count_if(trace.jobs, [](const TraceJob& job) { return !job.recorded.empty(); });
  return recorded > 0 && recorded * 100 >= std::ssize(trace.jobs) * kLeastPercentRecorded;
}

History recorded_history(const Trace& trace, std::optional<Time> until) {
  History history{.jobs = std::vector<JobRecord>(trace.jobs.size()), .recorded = true};
  if (trace.jobs.empty()) return history;
  history.begin = history.end = trace.jobs.front().submit;
  for (std::size_t place = 0; place < trace.jobs.size(); ++place)
    add_recorded_runs(history, place, trace.jobs[place], until.value_or(kNever));
  if (until) history.end = *until;
  std::ranges::sort(history.attempts, {},
                    [](const AttemptRecord& one) { return std::tie(one.end, one.job, one.number); });
  return history;
}

}  // namespace quoin::sim
