#pragma once

#include <string>
#include <string_view>

namespace quoin::inline base {

// The text as one cell of a CSV row, in quotes only if a reader would otherwise take it differently.
// What a spreadsheet would run as a formula gets an apostrophe in front.
std::string csv_cell(std::string_view text);

// A cell's text without that apostrophe.
std::string_view without_formula_guard(std::string_view text);

}  // namespace quoin::inline base
