#pragma once

#include <optional>

#include "agent/machine.hpp"
#include "api/agent_protocol.hpp"
#include "exec/pod_folder.hpp"

namespace quoin::agent {

// A pod's folder says what the pod takes, so that this is known even if the server's store is lost.

// The machine must have the booking's node.
void write_booking(const PodFolder& folder, const PodBooking& booking, const Machine& machine);
std::optional<PodBooking> read_booking(const PodFolder& folder, const Machine& machine);

}  // namespace quoin::agent
