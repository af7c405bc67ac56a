#pragma once

#include <string>
#include <vector>

#include "core/state.hpp"

// When probes, one Xid or one named check condemn much of the cluster in a short time, the check is likelier
// at fault than the hardware. Each such source has its own breaker.
namespace quoin {

// A source is an Xid, RecentGate::kByProbe, or this.
int source_of_check(std::string_view check);

// Counts the gate, unless the source's breaker is open. Its first gate always passes.
[[nodiscard]] bool pass_breaker(State& state, int source, NodeId node, int gpus);
// A sentence for each breaker that is open.
std::vector<std::string> describe_open_breakers(const State& state);

}  // namespace quoin
