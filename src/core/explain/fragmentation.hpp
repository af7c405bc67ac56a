#pragma once

#include <vector>

#include "core/ledger/ledger.hpp"

namespace quoin::core::inline explain {

// Scheduler-induced fragmentation, as COMPASS-ABS defines it, is how many more nodes are partly held than a
// repacking of the same pods would leave so. These are that many of the partly held nodes, the emptiest
// first.
std::vector<NodeId> fragmented_nodes(const Ledger& ledger);

}  // namespace quoin::core::inline explain
