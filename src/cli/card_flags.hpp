#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/machine.hpp"
#include "cli/command.hpp"

namespace quoin::cli {

// The flags of `serve` and `agent` that say how this machine's cards are handed out.
struct CardFlags {
  std::optional<std::string> excluded;
  bool no_pinning = false;

  std::vector<Argument> arguments();
  // Throws InputError. Says on standard error which cards are skipped.
  [[nodiscard]] agent::Machine applied_to(agent::Machine machine) const;
};

}  // namespace quoin::cli
