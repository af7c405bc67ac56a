#pragma once

#include <boost/json/object.hpp>

#include "report/html/page_names.hpp"
#include "report/html/timeline.hpp"

namespace quoin::inline report::inline html {

// Where a run put the jobs: each job on each GPU if both are few, or else how full each row was.
boost::json::object node_map_json(const Trace& trace, const PolicyRun& run, TimeAxis axis, PageNames& names);

}  // namespace quoin::inline report::inline html
