#include "base/csv_cell.hpp"

#include "base/text.hpp"

namespace quoin::inline base {
namespace {

// Looks past apostrophes, so that a text which already has one gets another, and reads back the same.
bool needs_formula_guard(std::string_view text) {
  const std::size_t first = text.find_first_not_of("' \t\r\n");
  if (first == std::string_view::npos) return false;
  const bool is_number = text.find_first_not_of("0123456789.", first + 1) == std::string_view::npos;
  return text[first] == '=' || text[first] == '@' || text[first] == '+' || (text[first] == '-' && !is_number);
}

}  // namespace

std::string csv_cell(std::string_view text) {
  const std::string guard = needs_formula_guard(text) ? "'" : "";
  // A spreadsheet may split at semicolons and tabs too, and find a formula after one.
  const bool plain =
      text.find_first_of(",;\t\"\r\n") == std::string_view::npos && trim_all_spaces(text) == text;
  if (plain) return guard + std::string(text);
  std::string cell = '"' + guard;
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string_view without_formula_guard(std::string_view text) {
  return text.starts_with('\'') && needs_formula_guard(text) ? text.substr(1) : text;
}

}  // namespace quoin::inline base
