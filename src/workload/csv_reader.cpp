#include "workload/csv_reader.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"
#include "base/text.hpp"

namespace quoin::inline workload {
namespace {

constexpr std::size_t kMostBytesAhead = 256 << 20;
constexpr std::size_t kMostFooterLines = 10;

std::size_t bytes_in(const CsvRecord& record) {
  return sizeof(record) + record.text.size() + record.ends.size() * sizeof(std::size_t);
}

std::string_view first_filled_cell(const CsvRecord& record) {
  return record.cell(std::ranges::upper_bound(record.ends, std::size_t{0}) - record.ends.begin());
}

bool is_totals(const CsvRecord& record) {
  constexpr auto kLabels = std::to_array<std::string_view>(
      {"total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "totale", "average"});
  std::string_view label = first_filled_cell(record);
  if (label.ends_with(':')) label.remove_suffix(1);
  return std::ranges::any_of(kLabels,
                             [&](std::string_view known) { return equal_ignoring_case(label, known); });
}

}  // namespace

CsvReader::CsvReader(std::string path, std::unique_ptr<ByteSource> text,
                     const CsvRecords::IsColumn& is_column, std::optional<char> separator)
    : records_(std::move(path), std::move(text), is_column, separator) {
  if (!next_record()) fail("the file is empty: it needs a header that names its columns");
  for (std::size_t at = 0; at < row_.ends.size(); ++at) header_.emplace_back(trim_all_spaces(row_.cell(at)));
  while (header_.size() > 1 && header_.back().empty()) header_.pop_back();
  cells_.resize(header_.size());
}

bool CsvReader::next_row() {
  while (next_record()) {
    if (is_not_data()) {
      if (++passed_over_ == 1)
        first_passed_over_ = fmt::format("line {}, {}", line(), in_quotes(first_filled_cell(row_)));
      continue;
    }
    if (row_.ends.size() < header_.size() || row_.ends[header_.size() - 1] < row_.text.size()) {
      const bool maybe_split = row_.ends.size() > header_.size() && separator() == ',';
      fail(fmt::format("the row has {}, but the header has {}{}", plural(std::ssize(row_.ends), "cell"),
                       header_.size(), maybe_split ? ": a value with a comma needs quotes" : ""));
    }
    for (std::size_t at = 0; at < cells_.size(); ++at) cells_[at] = row_.cell(at);
    return true;
  }
  return false;
}

bool CsvReader::next_record() {
  if (ahead_.empty()) return records_.read(row_);
  row_ = std::move(ahead_.front());
  ahead_.pop_front();
  bytes_ahead_ -= bytes_in(row_);
  return true;
}

const CsvRecord* CsvReader::ahead(std::size_t distance) {
  while (ahead_.size() <= distance) {
    CsvRecord record;
    if (bytes_ahead_ > kMostBytesAhead || !records_.read(record)) return nullptr;
    bytes_ahead_ += bytes_in(record);
    ahead_.push_back(std::move(record));
  }
  return &ahead_[distance];
}

// Words in one cell alone, as in "(12 rows)".
bool CsvReader::is_remark(const CsvRecord& record) const {
  return header_.size() > 1 && first_filled_cell(record).size() == record.text.size() &&
         record.text.find(' ') != std::string::npos && std::ranges::count_if(record.text, is_letter) > 3 &&
         record.text.find_first_of(",;\t|") >= record.text.find(' ');
}

// A rule, a comment, the header again where two files were joined, or totals and remarks at the end.
bool CsvReader::is_not_data() {
  if (is_digit(row_.text.front()) && row_.ends.size() == header_.size() &&
      row_.ends.front() < row_.text.size())
    return false;
  if (row_.text.size() > 2 && row_.text.find_first_not_of("-=+:` ") == std::string::npos) return true;
  if (row_.text.starts_with("# ") || (row_.text.starts_with('#') && row_.ends.front() == row_.text.size()))
    return true;
  std::size_t same = 0;
  while (same < header_.size() && trim_all_spaces(row_.cell(same)) == header_[same]) ++same;
  if (same == header_.size()) return true;
  if (!is_totals(row_) && !is_remark(row_)) return false;
  for (std::size_t distance = 0; distance < kMostFooterLines; ++distance) {
    const CsvRecord* later = ahead(distance);
    if (later == nullptr) return true;
    if (!is_totals(*later) && !is_remark(*later)) break;
  }
  return false;
}

std::vector<std::string> CsvReader::notes() const {
  std::vector<std::string> notes;
  const auto is_title = [](const std::string& line) { return !line.starts_with('#'); };
  if (const auto title = std::ranges::find_if(comments(), is_title); title != comments().end()) {
    notes.push_back(fmt::format("Not read: {} above the header, from {}.",
                                plural(std::ranges::count_if(comments(), is_title), "line"),
                                in_quotes(*title)));
  }
  if (passed_over_ > 0) {
    notes.push_back(fmt::format("Not read: {} of totals, remarks or repeated headers, from {}.",
                                plural(passed_over_, "line"), first_passed_over_));
  }
  return notes;
}

}  // namespace quoin::inline workload
