#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/ledger/ledger.hpp"
#include "core/placement/demand.hpp"

namespace quoin {

// Drops the nodes that a pod's ties rule out. If that leaves none, says which tie did it.
std::optional<std::string> narrow_by_ties(const Ledger& ledger, const Demand& demand, const Shape& shape,
                                          std::vector<NodeId>& nodes);

// " (as limited by anti-affinity)" and the like, or nothing if no tie limits the job.
std::string under_ties(const Ledger& ledger, const Demand& demand);

}  // namespace quoin
