#pragma once

#include <optional>

#include "agent/machine.hpp"
#include "api/agent_protocol.hpp"
#include "exec/pod_folder.hpp"

// A pod's folder says what the pod takes, so that this is known even if the server's store is lost.
namespace quoin::agent {

// The machine must have the booking's node.
void write_booking(const PodFolder& folder, const PodBooking& booking, const Machine& machine);

// If no node has the stored name any more, the one in the same place in the machine's list is taken to be it.
// A real machine is one node, so that is exact when a host is renamed.
std::optional<PodBooking> read_booking(const PodFolder& folder, const Machine& machine);

}  // namespace quoin::agent
