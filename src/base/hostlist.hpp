#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

// Slurm's short form for many host names: "gpu[01-04,07],rack[1-2]n[1-8],login".
namespace quoin::inline base {

constexpr std::size_t kMaxHostlistNames = 1'000'000;
constexpr std::size_t kMaxHostNameLength = 253;

// The names, in the order written.
Result<std::vector<std::string>> expand_hostlist(std::string_view hostlist);

// A hostlist that expands to exactly these names, in this order.
std::string compress_hostlist(std::span<const std::string> names);

}  // namespace quoin::inline base
