#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

// What `dcgmi diag -j` prints, from DCGM 2 to 4. Its "Fail" need not mean broken, nor its "Skip" passed, so
// each result is judged by its error and severity. Parse the output whatever dcgmi's exit status.
namespace quoin::inline gpu {

// From the mildest to the gravest.
enum class DiagVerdict {
  untested,       // Skipped, which is never a fault.
  passed,         // No fault found.
  configuration,  // Such as persistence mode being off. Report it, and gate nothing.
  retest,         // Such as too slow or too hot. Gate the card if it happens again.
  reset,          // Gate the card until it is reset.
  isolate,        // Gate the card.
};
std::string_view to_string(DiagVerdict verdict);

struct DiagFinding {
  std::string test;        // Folded: "sm stress", "persistence mode".
  std::optional<int> gpu;  // DCGM's number, which is not a UUID. Unset: every card that was tested.
  DiagVerdict verdict = DiagVerdict::untested;
  std::optional<int> error;
  std::string message;
  bool tests_hardware = false;  // Or else only how the machine is set up.

  bool operator==(const DiagFinding&) const = default;
};

struct DiagReport {
  std::vector<DiagFinding> findings;

  // The gravest finding about that card, or about any if none is named. Unset if there is none.
  [[nodiscard]] std::optional<DiagFinding> gravest(std::optional<int> gpu = std::nullopt) const;
  // Whether a test of that card's hardware ran.
  [[nodiscard]] bool tested_hardware(int gpu) const;
};

// Fails if the text is no diagnostic, or says that it could not run. Neither is a fault of a card.
Result<DiagReport> parse_dcgm_diag(std::string_view json);

// "dcgmi diag, test memory, error 58: ..."
std::string describe(const DiagFinding& finding);

}  // namespace quoin::inline gpu
