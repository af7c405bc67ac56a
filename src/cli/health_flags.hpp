#pragma once

#include "agent/machine.hpp"
#include "cli/command.hpp"

namespace quoin::cli {

// The flags of `serve` and `agent` that choose a machine's health checks.
struct HealthFlags {
  std::optional<std::string> kernel_log;
  std::vector<std::string> scripts;
  std::optional<std::string> scripts_every;
  std::optional<std::string> dcgm_diag;

  void add_to(Command& command);
  [[nodiscard]] agent::HealthOptions read(const agent::Machine& machine) const;  // Throws InputError.
};

}  // namespace quoin::cli
