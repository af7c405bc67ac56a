#pragma once

#include "core/ledger/ledger.hpp"
#include "core/placement/demand.hpp"

namespace quoin::core::inline placement {

// Why the demand does not fit in `vacant`, a ledger with no claims.
Shortage find_misfit(const Ledger& vacant, const JobRequest& request, const Demand& demand);
// Why it does not fit now.
Shortage find_shortage(const Ledger& ledger, const JobRequest& request, const Demand& demand);
// True if the nodes that are in service in `ledger` would be too few for it even if they were empty.
bool needs_closed_nodes(const Ledger& ledger, const Ledger& vacant, const JobRequest& request,
                        const Demand& demand);

AffinityLimits affinity_limits(const Ledger& ledger, const Demand& demand);

}  // namespace quoin::core::inline placement
