#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace quoin::inline exec {

struct OutputNumbers {
  std::uint64_t job = 0;
  int attempt = 0;
  int pod = 0;
};

// The file that `--output` names for one pod: %j is the job, %a the attempt, %p the pod, and %% a percent
// sign.
Result<std::string> expand_output_pattern(std::string_view pattern, const OutputNumbers& numbers);

}  // namespace quoin::inline exec
