#pragma once

#include <boost/json/object.hpp>

#include <string>

#include "report/comparison.hpp"

// What the scheduler found out in a replay, about the jobs and about the hardware.
namespace quoin::inline report {

// Empty if there is nothing to tell.
std::string render_findings(const PolicyRun& run);

boost::json::object usage_json(const UsageFindings& usage);
boost::json::object health_json(const PolicyRun& run);

}  // namespace quoin::inline report
