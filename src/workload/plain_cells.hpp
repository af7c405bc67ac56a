#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workload/csv_reader.hpp"
#include "workload/notation.hpp"

namespace quoin::inline workload {

enum class CellKind { text, number, whole_number, time };

// The current row's cells in the native spelling, whatever the locale that saved them. A value that can be
// read in two ways is settled by the rest of the file, or refused with the flag that would settle it.
class PlainCells {
 public:
  // Throws InputError, as do the readers below.
  PlainCells(CsvReader& csv, Notation notation, const std::optional<std::string>& time_zone = {});

  // Every column is text until it is declared. `unit` is that of its bare numbers, as ms, Gi, % or date.
  void declare(std::size_t cell, CellKind kind, std::string unit = {});

  // Valid until this cell is read again. A date comes as seconds.
  std::string_view read(std::size_t cell);

  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  struct Column {
    CellKind kind = CellKind::text;
    std::string unit;
    bool unit_checked = false;
    std::string plain;
  };

  std::string plain_number(std::size_t cell, std::string_view text);
  std::string plain_time(std::size_t cell, std::string_view text);
  void note_decimal(std::size_t cell, char mark);
  char settle_decimal(std::size_t cell, char doubtful);
  DateOrder settle_date_order(std::size_t cell, const WrittenDate& date);
  void check_for_day_numbers(std::size_t cell);
  // Calls `settles` with later cells of this sort until it returns true.
  template <typename Visit>
  void look_ahead(bool times_only, Visit settles);
  [[noreturn]] void fail(std::size_t cell, std::string_view cause) const;

  CsvReader& csv_;
  Notation stated_;
  DateReader dates_;
  std::vector<Column> columns_;
  std::optional<char> shown_decimal_;
  bool marks_are_mixed_ = false;
  std::optional<char> settled_decimal_;
  DateOrder date_order_;
  std::vector<std::string> notes_;
};

// An export's word for no value: NULL, N/A, None, NaN and the like.
bool means_no_value(std::string_view text);

}  // namespace quoin::inline workload
