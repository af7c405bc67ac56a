#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quoin::cli::inline doctor {

enum class CheckStatus {
  ok,
  unsupported,  // The card or the machine does not offer it, and Quoin does without.
  skipped,
  warning,  // Quoin can do without it, but it can be mended.
  fault,    // A card is at fault, or no GPU can be scheduled.
};
constexpr std::array<std::string_view, 5> kStatusNames = {"ok", "unsupported", "skipped", "warning", "fault"};

struct CheckResult {
  std::string check;
  CheckStatus state = CheckStatus::ok;
  std::string detail;
  std::string mend;
  std::optional<int> gpu;  // Unset for the whole machine.
};

using CheckResults = std::vector<CheckResult>;

bool has_fault(const CheckResults& results);

// Cards that have the same finding share a line.
std::string results_text(const CheckResults& results);
std::string results_json(const CheckResults& results);

}  // namespace quoin::cli::inline doctor
