#pragma once

#include <string>
#include <string_view>

namespace quoin {

// The length of the character that `text` begins with, or 0 if it is malformed.
std::size_t utf8_length(std::string_view text);

void append_utf8(std::string& text, char32_t code);

// The length of the no-break, thin or zero-width space that `text` begins with, or 0.
std::size_t odd_space_length(std::string_view text);

// With a plain space for each of those.
std::string with_plain_spaces(std::string_view text);

// Without blanks or such spaces at either end.
std::string_view trim_all_spaces(std::string_view text);

}  // namespace quoin
