#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace quoin::inline base {

// The known name that `name` most likely misspells, if any is close.
std::optional<std::string_view> nearest_name(std::string_view name, std::span<const std::string_view> known);

// "unknown key 'gpu'; did you mean 'gpus'?", or with the known names if none is close.
std::string unknown_name(std::string_view kind, std::string_view name,
                         std::span<const std::string_view> known);

// "a, b, c", cut short if there are many.
std::string list_names(std::span<const std::string_view> names);

// The `name` of each row of a table.
template <typename Table>
std::vector<std::string_view> names_in(const Table& table) {
  std::vector<std::string_view> names;
  names.reserve(std::size(table));
  for (const auto& row : table) names.emplace_back(row.name);
  return names;
}

}  // namespace quoin::inline base
