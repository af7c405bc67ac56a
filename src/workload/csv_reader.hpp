#pragma once

#include <deque>

#include "workload/csv_records.hpp"
#include "workload/notation.hpp"

namespace quoin::inline workload {

// Streams the rows of a table with a header, as people save it. Throws InputError.
class CsvReader {
 public:
  static constexpr std::size_t kLongestRow = CsvRecords::kLongestRow;

  explicit CsvReader(const std::string& path, const CsvRecords::IsColumn& is_column = {},
                     const Notation& notation = {})
      : CsvReader(path, open_text(path, notation.encoding), is_column, notation.separator) {}
  CsvReader(std::string path, std::unique_ptr<ByteSource> text, const CsvRecords::IsColumn& is_column,
            std::optional<char> separator);

  [[nodiscard]] const std::vector<std::string>& comments() const {
    return records_.preamble();
  }  // And titles.
  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
  [[nodiscard]] char separator() const { return records_.separator(); }

  // Moves to the next row, if there is one.
  bool next_row();
  // One for each name in the header, trimmed unless it was in quotes. Valid until the next row.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }

  // A later record, from 0, since a pipe cannot be read twice. Null past the end, or past what may be kept.
  const CsvRecord* ahead(std::size_t distance);

  // Which lines were not rows: titles, totals and the like.
  [[nodiscard]] std::vector<std::string> notes() const;

  [[nodiscard]] std::int64_t line() const { return row_.line; }  // On which the row, or the header, began.
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(records_.path(), row_.line, cause);
  }

 private:
  bool next_record();
  bool is_not_data();
  [[nodiscard]] bool is_remark(const CsvRecord& record) const;

  CsvRecords records_;
  CsvRecord row_;
  std::deque<CsvRecord> ahead_;
  std::size_t bytes_ahead_ = 0;
  std::vector<std::string_view> cells_;
  std::vector<std::string> header_;
  std::int64_t passed_over_ = 0;
  std::string first_passed_over_;
};

}  // namespace quoin::inline workload
