#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/decision.hpp"

namespace quoin::inline live {

// Something that a job's user would want to be told. Hooks receive these, and metrics count them.
struct JobNotice {
  enum class Kind { started, ended, evicted, warning, doubt };

  Kind kind = Kind::started;
  JobId job;
  std::string detail;
};

std::string_view to_string(JobNotice::Kind kind);

// Any stop that the job did not bring on itself counts as an eviction.
std::optional<JobNotice> notice_of(const Decision& decision, Time now);

// Every kind is present from the start, or a rate would miss its first event.
using JobEventCounts = std::map<std::string, std::int64_t>;
JobEventCounts no_job_events();

}  // namespace quoin::inline live
