#pragma once

#include <string>
#include <vector>

namespace quoin::inline report {

// Text in aligned columns. Cells may hold users' text: control characters are escaped.
class Table {
 public:
  enum class Align { left, right };
  struct Column {
    std::string title;
    Align align = Align::left;
  };

  // If every title is empty, there is no header line.
  explicit Table(std::vector<Column> columns);

  void add_row(std::vector<std::string> cells);
  [[nodiscard]] std::string render() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

constexpr Table::Align kRight = Table::Align::right;

std::string span_cell(double seconds);  // "3h 51m"

}  // namespace quoin::inline report
