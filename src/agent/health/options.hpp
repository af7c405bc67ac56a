#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace quoin::agent::inline health {

// The checks that a machine runs besides those of its sensors.
struct HealthOptions {
  std::string kernel_log;  // Empty: none is read.
  std::vector<std::string> scripts;
  Duration scripts_every = 1min;
  std::optional<int> dcgm_diag_level;
};

}  // namespace quoin::agent::inline health
