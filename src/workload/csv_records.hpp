#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/input_file.hpp"

namespace quoin::inline workload {

// One line of a CSV file, or several if a cell in quotes spans them.
struct CsvRecord {
  std::int64_t line = 1;
  std::string text;  // The cells, end to end.
  std::vector<std::size_t> ends;

  // Empty past the last.
  [[nodiscard]] std::string_view cell(std::size_t at) const {
    if (at >= ends.size()) return {};
    const std::size_t begin = at == 0 ? 0 : ends[at - 1];
    return {text.data() + begin, ends[at] - begin};
  }
};

// Splits a file into records, from its header on. Throws InputError.
class CsvRecords {
 public:
  static constexpr std::size_t kLongestRow = 1 << 20;
  using IsColumn = std::function<bool(std::string_view name)>;

  // The header is the first of the leading lines to name the most columns, and it shows the separator.
  CsvRecords(std::string path, std::unique_ptr<ByteSource> text, const IsColumn& is_column,
             std::optional<char> separator);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] char separator() const { return separator_; }
  [[nodiscard]] const std::vector<std::string>& preamble() const { return preamble_; }  // Above the header.

  // Passes over blank records. False at the end.
  bool read(CsvRecord& record);

 private:
  static constexpr int kEnd = -1;

  void skip_to_header(const IsColumn& is_column, std::optional<char> separator);
  int peek() { return pending_.empty() && !refill() ? kEnd : static_cast<unsigned char>(pending_.front()); }
  bool take(char letter);
  bool take_line_end();
  bool refill();
  void skip_spaces();

  void copy_until(char stop, CsvRecord& record);
  void read_quoted_cell(CsvRecord& record);
  void read_cell(CsvRecord& record);

  std::string path_;
  std::unique_ptr<ByteSource> source_;
  std::string head_;
  std::string_view pending_;
  std::int64_t line_ = 1;
  char separator_ = ',';
  std::vector<std::string> preamble_;
};

}  // namespace quoin::inline workload
