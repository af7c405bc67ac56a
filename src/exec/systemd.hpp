#pragma once

#include <csignal>

#include "exec/scope.hpp"

namespace quoin::inline exec {

// To stop a scope, systemd signals all its processes at once, which a DataLoader's workers would not survive.
// So it is told to send this one, which only a supervisor heeds.
constexpr int kScopeStopSignal = SIGURG;

// These three wait for the system bus.

// Moves this process into a new scope, and returns once systemd says that it is there.
Result<void> enter_scope(const ScopeSpec& scope);
bool machine_is_shutting_down();
// Whether a user's shared memory is deleted when their last login ends. False if there is no logind.
bool logout_removes_shared_memory();

}  // namespace quoin::inline exec
