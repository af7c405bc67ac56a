#pragma once

#include <optional>
#include <string>
#include <vector>

namespace quoin::cli {

struct OutputFlag {
  std::string flag;
  std::optional<std::string> path;
};

// Throws InputError if an output would replace one of the command's inputs, or another of its outputs.
void refuse_to_overwrite(std::vector<std::string> inputs, const std::vector<OutputFlag>& outputs);

}  // namespace quoin::cli
