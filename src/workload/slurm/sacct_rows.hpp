#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "workload/slurm/sacct_header.hpp"
#include "workload/slurm/sacct_lines.hpp"

namespace quoin::inline workload::inline slurm {

// Streams the rows below a header, and mends those that a delimiter or a newline in free text has broken.
// Throws InputError.
class SacctRows {
 public:
  // `lines` is at the header.
  SacctRows(SacctLines& lines, const SacctHeader& header);

  bool next();
  // Empty if the export lacks the field. Valid until the next row.
  [[nodiscard]] std::string_view operator[](SacctField field) const;
  // Whether a fixed width has cut the cell short.
  [[nodiscard]] bool is_cut(SacctField field) const;
  [[nodiscard]] std::int64_t stray_lines() const { return stray_lines_; }

  [[noreturn]] void fail(std::string_view cause) const { lines_.fail_at(row_line_, cause); }

 private:
  struct Extent {
    std::size_t from = 0;
    std::size_t width = 0;
  };

  void read_dashes();
  [[nodiscard]] bool is_filler(std::string_view line) const;
  bool cut_fixed();
  bool cut_delimited();
  [[nodiscard]] bool is_stray() const;
  void join_next_line();
  void absorb_extra_cells();
  [[noreturn]] void fail_for_cell_count() const;

  SacctLines& lines_;
  const SacctHeader& header_;
  std::string header_line_;
  std::vector<Extent> extents_;
  std::size_t first_free_text_ = 0;  // Past the last column if there is none.
  std::string row_;
  std::int64_t row_line_ = 0;
  std::vector<std::string_view> cells_;
  std::int64_t stray_lines_ = 0;
};

}  // namespace quoin::inline workload::inline slurm
