#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/output_file.hpp"

namespace quoin::cli {

struct OutputFlag {
  std::string flag;
  std::optional<std::string> path;
};

// Throws InputError if an output would replace one of the command's inputs, or another of its outputs.
void refuse_to_overwrite(std::vector<std::string> inputs, const std::vector<OutputFlag>& outputs);

// Outputs are opened before the work, so that a bad path costs none. Throws InputError.
inline std::optional<OutputFile> open_if_given(const std::optional<std::string>& path) {
  if (!path) return std::nullopt;
  return std::optional<OutputFile>(std::in_place, *path);
}

}  // namespace quoin::cli
