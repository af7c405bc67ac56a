#pragma once

#include <boost/json/object.hpp>

#include <string>
#include <vector>

#include "sim/history.hpp"
#include "workload/trace.hpp"

namespace quoin::inline report {

// What the scheduler found out in a replay, about the jobs and about the hardware.
struct Findings {
  UsageMode mode = UsageMode::off;
  UsageFindings usage;
  std::vector<Gate> gates;
  std::int64_t probes = 0;
  std::vector<std::string> doubted_jobs;
};

Findings findings_of(const Trace& trace, const Cluster& cluster, const sim::History& history);

// Empty if there is nothing to tell.
std::string render_findings(const Cluster& cluster, const Findings& findings);

boost::json::object usage_json(const Findings& findings);
boost::json::object health_json(const Cluster& cluster, const Findings& findings);

}  // namespace quoin::inline report
