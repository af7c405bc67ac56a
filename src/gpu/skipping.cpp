#include "gpu/skipping.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace quoin {
namespace {

constexpr std::string_view kExcludedReason = "it is excluded by --exclude-gpus";

}  // namespace

Result<void> exclude_gpus(std::vector<Gpu>& gpus, std::string_view list) {
  const bool all_are_known =
      std::ranges::none_of(gpus, [](const Gpu& gpu) { return gpu.model.empty() && !gpu.skipped.empty(); });
  for (const std::string_view name : split_list(list, ",")) {
    bool found = false;
    for (std::size_t device = 0; device < gpus.size(); ++device) {
      if (name != std::to_string(device) && !equal_ignoring_case(name, gpus[device].uuid)) continue;
      found = true;
      if (gpus[device].skipped.empty()) gpus[device].skipped = kExcludedReason;
    }
    // A card that was excluded for being sick may since have stopped telling its UUID.
    if (found || (!all_are_known && name.starts_with("GPU-"))) continue;
    return failure("no GPU here is {}: give UUIDs, or numbers below {}", in_quotes(name), gpus.size());
  }
  return {};
}

bool cuda_numbers_agree(const std::vector<Gpu>& gpus) {
  return std::ranges::all_of(
      gpus, [](const Gpu& gpu) { return gpu.skipped.empty() || gpu.skipped == kExcludedReason; });
}

}  // namespace quoin
