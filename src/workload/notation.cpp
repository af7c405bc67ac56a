#include "workload/notation.hpp"

#include "base/text.hpp"

namespace quoin::inline workload {
namespace {

std::optional<char> mark_flag(const std::optional<std::string>& text, std::string_view flag,
                              std::initializer_list<std::pair<std::string_view, char>> marks) {
  if (!text) return std::nullopt;
  std::string names;
  for (const auto& [name, mark] : marks) {
    if (equal_ignoring_case(*text, name) || *text == std::string(1, mark)) return mark;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", name);
  }
  throw InputError(fmt::format("{}: {} is none of {}", flag, in_quotes(*text), names));
}

}  // namespace

Notation notation_from(const std::optional<std::string>& separator, const std::optional<std::string>& decimal,
                       const std::optional<std::string>& date_order) {
  Notation notation{
      .separator = mark_flag(separator, "--separator",
                             {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"pipe", '|'}}),
      .decimal = mark_flag(decimal, "--decimal", {{"point", '.'}, {"comma", ','}})};
  if (const std::optional<char> first = mark_flag(date_order, "--date-order", {{"dmy", 'd'}, {"mdy", 'm'}}))
    notation.date_order = first == 'd' ? DateOrder::day_first : DateOrder::month_first;
  return notation;
}

}  // namespace quoin::inline workload
