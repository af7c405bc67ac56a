#pragma once

#include <optional>

#include "core/view/view.hpp"

namespace quoin::core::inline explain {

// Set if it is only gates or probes that keep the waiting job from starting.
std::optional<Cause> explain_by_health(const View& view, const JobEntry& entry);

// What nodes that are drained, down or gated whole mean to a job with this demand.
struct Outages {
  cause::NodesOut out;      // No nodes: they make no difference.
  bool are_needed = false;  // The other nodes would be too few even if they were empty.
};
Outages find_outages(const View& view, const JobEntry& entry);

}  // namespace quoin::core::inline explain
