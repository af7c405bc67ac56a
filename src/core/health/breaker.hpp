#pragma once

#include <map>
#include <string_view>

#include "core/health/cards.hpp"
#include "model/summaries.hpp"

namespace quoin::core::inline health {

// When probes, one Xid or one named check condemn much of the cluster in a short time, the check is likelier
// at fault than the hardware. Each such source has its own breaker.

// A source is an Xid, RecentGate::kByProbe, or this.
int source_of_check(std::string_view check);

// Counts a gate of `gpus` cards, unless the source's breaker is open. Its first gate always passes.
[[nodiscard]] bool pass_breaker(Cards& cards, Time now, int source, NodeId node, int gpus);

// By source. The names of checks are left to the caller.
std::map<int, OpenBreaker> find_open_breakers(const Cards& cards, Time now);

}  // namespace quoin::core::inline health
