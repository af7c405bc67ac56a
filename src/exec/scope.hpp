#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/time.hpp"

namespace quoin::inline exec {

// A transient systemd unit: a control group whose processes can open only the devices listed.
struct ScopeSpec {
  std::string unit;
  std::string description;
  std::vector<std::string> devices;  // As DeviceAllow= spells them.
  Duration stop_timeout{};           // At a shutdown, between SIGTERM and SIGKILL.
};

// Whether pods get scopes: as $QUOIN_CONFINE says, or else if this is root on a machine that systemd started.
// Throws InputError if the variable is neither "systemd" nor "none".
bool pods_get_scopes();

// The GPUs with these minor numbers, and what every pod may need beside them.
std::vector<std::string> devices_for_gpus(const std::vector<int>& minor_numbers);

// Moves this process into a new scope, and returns once systemd says that it is there.
Result<void> enter_scope(const ScopeSpec& scope);

}  // namespace quoin::inline exec
