#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/machine.hpp"
#include "cli/command.hpp"

namespace quoin::cli {

// How `serve` and `agent` read their machine's GPUs.
struct SamplingFlags {
  std::optional<std::string> every;
  std::optional<std::string> dcgm_exporter;

  void add_to(Command& command);
  void apply_to(agent::Machine& machine) const;  // Throws InputError.
};

}  // namespace quoin::cli
