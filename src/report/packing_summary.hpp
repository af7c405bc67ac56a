#pragma once

#include <boost/json/object.hpp>

#include <ostream>
#include <string>

#include "sim/packing.hpp"

namespace quoin::inline report {

std::string render_packing(const PodList& pods, const Cluster& cluster, const sim::PackingResult& result);
boost::json::object packing_json(const PodList& pods, const Cluster& cluster,
                                 const sim::PackingResult& result);

// What --placements holds: a row for each pod.
void write_placements(std::ostream& out, const PodList& pods, const Cluster& cluster,
                      const sim::PodSeats& seats);

}  // namespace quoin::inline report
