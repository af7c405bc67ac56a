#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"

// Key=Value lines, as in slurm.conf, topology.conf and the output of scontrol.
namespace quoin::inline config {

struct SlurmLine {
  std::int64_t number = 0;
  std::string first_key;                                   // In lower case, as all keys are.
  std::map<std::string, std::string, std::less<>> values;  // The first, of a key that repeats.

  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;
};

// Without comments and blank lines, and joined where they end in a backslash.
std::vector<SlurmLine> read_slurm_lines(std::string_view text);

// Expands a file's hostlists, up to a limit for them all, so that a short file cannot take long.
class HostlistBudget {
 public:
  explicit HostlistBudget(std::string file) : file_(std::move(file)) {}

  // Throws InputError.
  std::vector<std::string> expand(std::string_view hostlist, std::int64_t line);
  void spend(std::size_t names, std::int64_t line);

 private:
  std::string file_;
  std::size_t spent_ = 0;
};

}  // namespace quoin::inline config
