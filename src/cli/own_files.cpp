#include "cli/own_files.hpp"

#include <filesystem>

#include "base/error.hpp"

namespace quoin::cli {
namespace {

bool name_one_file(const std::string& one, const std::string& other) {
  std::error_code ignored;
  const auto resolved = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  const std::filesystem::path path = resolved(one);
  return !path.empty() && path == resolved(other) && !std::filesystem::is_other(path, ignored);
}

}  // namespace

void refuse_to_overwrite(std::vector<std::string> inputs, const std::vector<OutputFlag>& outputs) {
  std::vector<std::string> in_use = std::move(inputs);
  for (const auto& [flag, output] : outputs) {
    if (!output) continue;
    for (const std::string& path : in_use) {
      if (name_one_file(*output, path))
        throw InputError(fmt::format("{}: this would overwrite {}, which the command also uses", flag, path));
    }
    in_use.push_back(*output);
  }
}

}  // namespace quoin::cli
