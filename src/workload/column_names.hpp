#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace quoin::inline workload {

// What another tool's column holds, going by its name.
struct ColumnMeaning {
  std::string_view column;  // A native column, or one that NativeRows derives those from.
  std::string_view unit;    // If the name shows it, as runtime_s does.
  std::size_t rank = 0;     // Of two names with one meaning, the lower is read.
};

std::optional<ColumnMeaning> meaning_of(std::string_view name);

// The unit as PlainCells takes it: "min" for "minutes".
std::optional<std::string_view> unit_named(std::string_view word);

}  // namespace quoin::inline workload
