#pragma once

#include <string>
#include <string_view>
#include <vector>

// Small operations on UTF-8 text. Only ASCII has letters, digits and case, so no locale can change a result.
namespace quoin::inline base {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_blank(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
constexpr char to_lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}
constexpr bool is_letter(char letter) { return to_lower(letter) >= 'a' && to_lower(letter) <= 'z'; }

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowercase(std::string_view text);
bool equal_ignoring_case(std::string_view left, std::string_view right);

// The trimmed parts between separators, without the empty ones.
std::vector<std::string_view> split_list(std::string_view text, std::string_view separators);

// With a plain space for each no-break, thin or zero-width one.
std::string with_plain_spaces(std::string_view text);
// Without blanks or such spaces at either end.
std::string_view trim_all_spaces(std::string_view text);

// Its first `most` bytes or fewer, in whole characters.
std::string_view first_bytes(std::string_view text, std::size_t most);

// With U+FFFD for what is not UTF-8.
std::string valid_utf8(std::string_view text);

// A user's text for a message: in quotes, safe for a terminal, and cut short if it is long.
std::string in_quotes(std::string_view text);

}  // namespace quoin::inline base
