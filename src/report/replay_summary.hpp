#pragma once

#include <boost/json/object.hpp>

#include <string>

#include "report/comparison.hpp"

namespace quoin::inline report {

// A heading, a column for each run, and the notes.
std::string render_results(const Comparison& comparison);

boost::json::object result_json(const Comparison& comparison, const PolicyRun& run);
boost::json::object comparison_json(const Comparison& comparison);

}  // namespace quoin::inline report
