#pragma once

#include <span>

#include "workload/layout.hpp"
#include "workload/plain_cells.hpp"

namespace quoin::inline workload {

// The rows of a file in any layout, as native cells.
class NativeRows {
 public:
  NativeRows(CsvReader& csv, Layout layout, const TraceOptions& options);

  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }

  // Passes over the jobs of a history that never ran, and counts them.
  bool next();
  [[nodiscard]] std::int64_t never_ran() const { return never_ran_; }
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  using Slot = std::optional<std::size_t>;

  [[nodiscard]] Slot slot_of(std::string_view column) const;
  std::size_t ensure_column(std::string_view column);
  void set(std::size_t slot, std::string text) { cells_[slot] = made_[slot] = std::move(text); }
  [[nodiscard]] std::optional<Duration> span_in(Slot slot) const;
  bool derive_times();
  void derive_request();

  CsvReader& csv_;
  Layout layout_;
  PlainCells plain_;
  std::vector<std::string> columns_;
  std::vector<std::string> made_;
  std::vector<std::string_view> cells_;
  Slot submit_, eligible_, start_, end_, wait_, duration_, limit_, nodes_, gres_, utilization_, total_gpus_,
      pods_, usage_;
  std::int64_t never_ran_ = 0;
  std::int64_t disputed_ = 0;
  std::int64_t started_early_ = 0;
};

}  // namespace quoin::inline workload
