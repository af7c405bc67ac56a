#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "workload/trace_file.hpp"

namespace quoin::inline workload {

// Applies a selection, and remembers enough of what it saw to say why nothing matched.
class RowSelector {
 public:
  RowSelector(const TraceSelection& selection, std::span<const std::string> columns);

  bool keeps(std::span<const std::string_view> cells, Time submit);
  // After the last row. Refuses a name that no row has, which is likely a slip, and an empty result.
  // Notes how many rows it kept, if not all.
  [[nodiscard]] Result<void> finish(std::vector<std::string>& notes) const;

 private:
  struct NameFilter {
    std::string_view column;
    std::vector<std::string> wanted;
    std::string if_blank;
    std::size_t cell = 0;  // Past the last if the trace lacks the column.
    std::set<std::string, std::less<>> seen;
  };

  std::vector<NameFilter> filters_;
  Time from_;
  Time to_;
  Time earliest_ = kNever;
  Time latest_;
  std::int64_t rows_ = 0;
  std::int64_t named_ = 0;  // Rows that pass every filter, whatever their dates.
  std::int64_t kept_ = 0;
};

}  // namespace quoin::inline workload
