#include "live/job_notice.hpp"

#include <fmt/core.h>

#include <array>

#include "base/format.hpp"

namespace quoin::inline live {
namespace {

constexpr std::array kNoticeNames = {"started", "ended", "evicted", "warning", "doubt"};

}  // namespace

std::string_view to_string(JobNotice::Kind kind) { return kNoticeNames.at(static_cast<std::size_t>(kind)); }

std::optional<JobNotice> notice_of(const Decision& decision, Time now) {
  using enum JobNotice::Kind;
  if (const auto* start = std::get_if<Start>(&decision)) return JobNotice{started, start->job, ""};
  if (const auto* close = std::get_if<Close>(&decision))
    return JobNotice{ended, close->job.id, std::string(to_string(close->job.state))};
  if (const auto* stop = std::get_if<Stop>(&decision); stop != nullptr && is_involuntary(stop->cause))
    return JobNotice{evicted, stop->job, std::string(to_string(stop->cause))};
  if (const auto* warn = std::get_if<Warn>(&decision)) {
    return JobNotice{warning, warn->job,
                     fmt::format("its GPUs are idle, and {} in {} unless it wakes",
                                 warn->ends ? "it will be ended" : "will be reclaimed",
                                 describe_span(warn->reclaim_at - now))};
  }
  if (const auto* found = std::get_if<Doubt>(&decision))
    return JobNotice{doubt, found->about, found->evidence};
  return std::nullopt;
}

JobEventCounts no_job_events() {
  JobEventCounts counts;
  for (const char* name : kNoticeNames) counts[name] = 0;
  return counts;
}

}  // namespace quoin::inline live
