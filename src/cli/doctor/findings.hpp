#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quoin::cli::inline doctor {

enum class CheckupState {
  ok,
  unsupported,  // The card or the machine does not offer it, and Quoin does without.
  skipped,
  warning,  // Quoin can do without it, but it can be mended.
  fault,    // A card is at fault, or no GPU can be scheduled.
};
constexpr std::array<std::string_view, 5> kCheckupStateNames = {"ok", "unsupported", "skipped", "warning",
                                                                "fault"};

struct CheckupFinding {
  std::string check;
  CheckupState state = CheckupState::ok;
  std::string detail;
  std::string mend;
  std::optional<int> gpu;  // Unset for the whole machine.
};

using Checkup = std::vector<CheckupFinding>;

bool has_fault(const Checkup& checkup);

// Cards that have the same finding share a line.
std::string checkup_text(const Checkup& checkup);
std::string checkup_json(const Checkup& checkup);

}  // namespace quoin::cli::inline doctor
