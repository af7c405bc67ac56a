#include "base/utf8.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/text.hpp"

namespace quoin {
namespace {

constexpr auto kOddSpaces =
    std::to_array<std::string_view>({"\u00a0", "\u2007", "\u2009", "\u200b", "\u202f", "\u3000", "\ufeff"});

}  // namespace

std::size_t utf8_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return 1;
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7f >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  constexpr std::array<char32_t, 3> kLeastOfLength = {0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= kLeastOfLength.at(length - 2) && code <= 0x10ffff && !surrogate ? length : 0;
}

void append_utf8(std::string& text, char32_t code) {
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<char32_t, 4> kLeads = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kLeads.at(more) | code >> (6 * more));
  for (int left = more - 1; left >= 0; --left) text += static_cast<char>(0x80 | (code >> (6 * left) & 0x3f));
}

std::size_t odd_space_length(std::string_view text) {
  if (text.empty() || (text.front() & 0x80) == 0) return 0;
  const auto* space =
      std::ranges::find_if(kOddSpaces, [&](std::string_view odd) { return text.starts_with(odd); });
  return space == kOddSpaces.end() ? 0 : space->size();
}

std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::size_t length = odd_space_length(text);
    plain += length > 0 ? ' ' : text.front();
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return plain;
}

std::string_view trim_all_spaces(std::string_view text) {
  for (std::size_t before = std::string_view::npos; text.size() != before;) {
    text = trim(text);
    before = text.size();
    if (text.empty() || ((text.front() | text.back()) & 0x80) == 0) break;
    text.remove_prefix(odd_space_length(text));
    for (const std::string_view space : kOddSpaces) {
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string valid_utf8(std::string_view text) {
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    valid += length > 0 ? text.substr(0, length) : "\uFFFD";
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return valid;
}

}  // namespace quoin
