#pragma once

#include <optional>
#include <string>

#include "exec/posix.hpp"

// A pod with a lease runs only while its machine hears from the server. The agent notes each contact in one
// file, and supervisors read it, so a lease runs out even if the agent is dead.
namespace quoin::inline exec {

// The time since the machine started. It cannot be set, and runs on while the machine sleeps.
Duration machine_uptime();

// `asked_at` is the uptime at which the agent sent a message that the server has now answered.
void record_contact(const Path& contact_file, Duration asked_at);

struct Lease {
  std::string contact_file;
  Duration length{};

  // As an uptime. Unset if there has been no contact since the machine started.
  [[nodiscard]] std::optional<Duration> end() const;
};

}  // namespace quoin::inline exec
