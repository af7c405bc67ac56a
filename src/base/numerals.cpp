#include "base/numerals.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace quoin::inline base {
namespace {

// With plain spaces for odd ones, and plain apostrophes for curly ones.
std::string with_ascii_marks(std::string_view text) {
  constexpr std::string_view kApostrophe = "\u2019";
  std::string plain = with_plain_spaces(text);
  for (std::size_t at = plain.find(kApostrophe); at != std::string::npos; at = plain.find(kApostrophe, at))
    plain.replace(at, kApostrophe.size(), "'");
  return plain;
}

// The digits that `text` begins with, and the marks between them.
std::string_view leading_numeral(std::string_view text, std::string_view marks) {
  std::size_t end = 0;
  while (end < text.size() &&
         (is_digit(text[end]) || (end > 0 && end + 1 < text.size() && is_digit(text[end + 1]) &&
                                  marks.find(text[end]) != std::string_view::npos))) {
    ++end;
  }
  return text.substr(0, end);
}

// 1,234,567, or India's 12,34,567.
bool is_grouped(std::string_view whole) {
  const std::size_t first = whole.find_first_of(",.' ");
  if (first == std::string_view::npos) return true;
  const std::vector<std::string_view> groups = split_list(whole, whole.substr(first, 1));
  const auto is_group = [](std::string_view group) {
    return (group.size() == 2 || group.size() == 3) && std::ranges::all_of(group, is_digit);
  };
  return first <= 3 && whole.front() != '0' && groups.back().size() == 3 &&
         std::all_of(groups.begin() + 1, groups.end(), is_group);
}

bool reads_with(std::string_view numeral, char decimal) {
  const std::size_t mark = std::min(numeral.find(decimal), numeral.size());
  return is_grouped(numeral.substr(0, mark)) &&
         std::ranges::all_of(numeral.substr(std::min(mark + 1, numeral.size())), is_digit);
}

}  // namespace

MarkEvidence mark_evidence(std::string_view text) {
  // To a spreadsheet, slow:0.8 is text, which it leaves alone.
  if (text.find(':') != std::string_view::npos) return {};
  const std::string ascii = with_ascii_marks(text);
  const std::string_view numeral =
      leading_numeral(std::string_view(ascii).substr(ascii.starts_with('-') ? 1 : 0), ",.' ");
  const std::size_t mark = numeral.find_first_of(",.");
  if (mark == std::string_view::npos) return {};
  const std::string_view suffix(numeral.end(), std::string_view(ascii).end());
  const bool has_exponent = suffix.size() > 1 && to_lower(suffix.front()) == 'e';
  if (has_exponent) return {.decimal = numeral[mark]};
  if (!suffix.empty() && numeral.find(',') == std::string_view::npos) return {};  // So is 1.5Gi.
  const bool point = reads_with(numeral, '.');
  const bool comma = reads_with(numeral, ',');
  if (point && comma) return {.doubtful = numeral[mark]};
  return point || comma ? MarkEvidence{.decimal = point ? '.' : ','} : MarkEvidence{};
}

std::string with_plain_numbers(std::string_view text, char decimal) {
  const std::string ascii = with_ascii_marks(text);
  const bool has_parts = ascii.find(':') != std::string::npos;  // As 600:1 300:0, which has no thousands.
  std::string plain;
  for (std::string_view rest = ascii; !rest.empty();) {
    const std::string_view numeral = leading_numeral(rest, has_parts ? ",." : ",.' ");
    const std::string_view piece = numeral.empty() ? rest.substr(0, 1) : numeral;
    const char likely = has_parts && numeral.find(',') != std::string_view::npos ? ','
                        : has_parts                                              ? '.'
                                                                                 : decimal;
    const char mark = reads_with(numeral, likely) ? likely : other_mark(likely);
    const bool is_number = !numeral.empty() && reads_with(numeral, mark);
    for (const char letter : piece) {
      if (!is_number || is_digit(letter)) {
        plain += letter;
      } else if (letter == mark) {
        plain += '.';
      }
    }
    rest.remove_prefix(piece.size());
  }
  return plain;
}

}  // namespace quoin::inline base
