#pragma once

#include <optional>
#include <string>
#include <string_view>

// Numbers as locales write them: 1,234.5, 1.234,5, 1 234,5 and 1'234.5, alone or inside a value such as 1,5h.
namespace quoin::inline base {

// What a value shows of its file's decimal mark.
struct MarkEvidence {
  std::optional<char> decimal;   // As 0,5 and 1.234.567 both show a comma.
  std::optional<char> doubtful;  // The mark in 1,234, which may be either kind.
};

MarkEvidence mark_evidence(std::string_view text);

// With a decimal point and no thousands separators. `decimal` settles the doubtful numbers.
// What is no number in any locale is left for its parser to refuse.
std::string with_plain_numbers(std::string_view text, char decimal);

constexpr char other_mark(char mark) { return mark == ',' ? '.' : ','; }

}  // namespace quoin::inline base
