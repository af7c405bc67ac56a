#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "workload/csv_reader.hpp"
#include "workload/trace_file.hpp"

namespace quoin::inline workload {

// Where one native column comes from.
struct ColumnSource {
  // Rewrites a cell as the native format would have it.
  using Convert = std::function<Result<std::string>(std::string_view cell)>;

  std::string column;
  std::size_t cell = 0;
  Convert convert;   // Empty: the cell is native as it stands.
  std::string unit;  // Of its bare numbers, if that is not the native one.
};

// How to read a file's rows as native ones. A format is no more than this.
struct Layout {
  std::string format;
  std::vector<ColumnSource> sources;
  std::vector<std::string> notes;
  bool is_history = false;  // Another tool's record, with jobs that never ran and ids that may repeat.
};

// "Time Limit" is time_limit. The name of a resource is the site's, and is kept as it is.
std::string canonical_column(std::string_view name);

// Recognises a format by its header.
Result<Layout> layout_for(CsvReader& csv, const TraceOptions& options);

// The same for the published traces alone, from canonical names.
std::optional<Layout> public_layout(std::span<const std::string> names, int gpus_per_node);
// And for any other file, by the names and the first values of its columns.
Result<Layout> guessed_layout(CsvReader& csv, std::span<const std::string> names,
                              const TraceOptions& options);

// Whether a name would mark its line as the header.
bool is_trace_column(std::string_view name);
// Whether it is a column that native ones are worked out from, as `end`.
bool is_derived_from(std::string_view column);

}  // namespace quoin::inline workload
