#include "gpu/gpu.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>

#include "base/text.hpp"

namespace quoin::inline gpu {
namespace {

constexpr std::string_view kExcludedReason = "it is excluded by --exclude-gpus";

bool is_brand(std::string_view word) {
  return word == "NVIDIA" || word == "GeForce" || word == "Tesla" || word == "Quadro";
}

}  // namespace

std::string model_of_product(std::string_view product_name) {
  std::istringstream words{std::string(product_name)};
  std::string series;
  for (std::string word; words >> word;) {
    if (is_brand(word)) continue;
    word = word.substr(0, word.find('-'));
    if (std::ranges::any_of(word, is_digit)) return is_digit(word.front()) ? series + word : word;
    series += word;
  }
  return series;
}

std::string variant_of_product(std::string_view product_name) {
  std::string variant;
  for (const std::string_view word : split_list(product_name, " -")) {
    if (is_brand(word) || word.starts_with("HBM") || word.ends_with("GB")) continue;
    if (!variant.empty()) variant += '-';
    for (const char letter : word)
      variant += static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  }
  return variant;
}

Result<void> exclude_gpu(std::vector<Gpu>& gpus, std::string_view name) {
  for (std::size_t device = 0; device < gpus.size(); ++device) {
    if (name != std::to_string(device) && !equal_ignoring_case(name, gpus[device].uuid)) continue;
    if (gpus[device].skipped.empty()) gpus[device].skipped = kExcludedReason;
    return {};
  }
  // A card that was excluded for being sick may since have stopped telling its UUID.
  const auto is_nameless = [](const Gpu& gpu) { return gpu.uuid.starts_with(kUnreadableUuid); };
  if (name.starts_with("GPU-") && std::ranges::any_of(gpus, is_nameless)) return {};
  return failure("no GPU here is {}: give a UUID, or a number below {}", in_quotes(name), gpus.size());
}

bool cuda_numbers_agree(const std::vector<Gpu>& gpus) {
  return std::ranges::all_of(
      gpus, [](const Gpu& gpu) { return gpu.skipped.empty() || gpu.skipped == kExcludedReason; });
}

}  // namespace quoin::inline gpu
