#include "workload/slurm/sacct_rows.hpp"

#include <algorithm>
#include <span>

#include "base/format.hpp"
#include "base/text.hpp"
#include "workload/slurm/sacct_record.hpp"

namespace quoin::inline workload::inline slurm {
namespace {

constexpr std::size_t kMostExtraCells = 1000;
constexpr std::int64_t kMostLinesInRow = 1000;

// The ways to give a row's extra cells to its free-text columns, so that every other cell looks right.
class Alignments {
 public:
  Alignments(std::span<const SacctColumn> columns, std::span<const std::string_view> cells)
      : columns_(columns),
        cells_(cells),
        extra_(cells.size() - columns.size()),
        fits_(columns.size() + 1, std::vector<bool>(extra_ + 2)) {
    fits_.back()[extra_] = true;
    for (std::size_t at = columns.size(); at-- > 0;) {
      for (std::size_t shift = extra_ + 1; shift-- > 0;) {
        fits_[at][shift] = is_free(at) ? fits_[at + 1][shift] || fits_[at][shift + 1]
                                       : fits_[at + 1][shift] && columns[at].could_hold(cells[at + shift]);
      }
    }
  }

  [[nodiscard]] bool exist() const { return fits_[0][0]; }

  // A cell for each column, where each free text in turn takes as many as it can, or as few.
  [[nodiscard]] std::vector<std::string_view> pick(bool greedy) const {
    std::vector<std::string_view> joined;
    std::size_t shift = 0;
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      const char* from = cells_[at + shift].data();
      while (is_free(at) && (greedy ? fits_[at][shift + 1] : !fits_[at + 1][shift])) ++shift;
      joined.emplace_back(from, cells_[at + shift].data() + cells_[at + shift].size());
    }
    return joined;
  }

 private:
  [[nodiscard]] bool is_free(std::size_t at) const { return columns_[at].shape == SacctShape::free_text; }

  std::span<const SacctColumn> columns_;
  std::span<const std::string_view> cells_;
  std::size_t extra_;
  std::vector<std::vector<bool>> fits_;  // Whether the columns from one on fit, after so many extra cells.
};

bool is_in_quotes(std::string_view cell) {
  return cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
}

}  // namespace

SacctRows::SacctRows(SacctLines& lines, const SacctHeader& header)
    : lines_(lines), header_(header), header_line_(lines.text()), row_line_(lines.number()) {
  first_free_text_ =
      std::ranges::find(header.columns, SacctShape::free_text, &SacctColumn::shape) - header.columns.begin();
  if (header.delimiter.empty()) read_dashes();
}

void SacctRows::read_dashes() {
  while (lines_.next() && trim(lines_.text()).empty()) {
  }
  const std::string_view line = lines_.text();
  for (const std::string_view dashes : split_list(line, " ")) {
    if (dashes.find_first_not_of('-') == std::string_view::npos)
      extents_.push_back({static_cast<std::size_t>(dashes.data() - line.data()), dashes.size()});
  }
  if (extents_.size() != header_.columns.size())
    fail(with_sacct_advice(
        "the header has no delimiter, and no line of dashes that gives each column's width"));
}

// Exports that were joined end to end repeat their header.
bool SacctRows::is_filler(std::string_view line) const {
  return line.find_first_not_of(" \t,;|-\"") == std::string_view::npos || line == header_line_;
}

bool SacctRows::next() {
  while (lines_.next()) {
    if (is_filler(lines_.text())) continue;
    row_ = lines_.text();
    row_line_ = lines_.number();
    if (extents_.empty() ? cut_delimited() : cut_fixed()) return true;
    ++stray_lines_;
  }
  return false;
}

bool SacctRows::cut_fixed() {
  const auto cut = [&] {
    cells_.clear();
    bool aligned = true;
    for (const auto [from, width] : extents_) {
      cells_.push_back(trim(std::string_view(row_).substr(std::min(from, row_.size()), width)));
      aligned = aligned && (from + width >= row_.size() || row_[from + width] == ' ');
    }
    return aligned;
  };
  const auto ends_in_free_text = [&] {
    for (std::size_t at = 0; at + 1 < extents_.size(); ++at) {
      if (row_.size() < extents_[at].from + extents_[at].width)
        return row_.size() >= extents_[at].from && header_.columns[at].shape == SacctShape::free_text;
    }
    return false;
  };
  const bool aligned_as_it_is = cut();
  if (!header_.columns[0].could_hold(cells_[0]) && !aligned_as_it_is) return false;
  while (ends_in_free_text()) join_next_line();
  if (!cut()) fail(with_sacct_advice("the row does not line up with the dashes below the header"));
  return true;
}

// A prompt or a warning, or the rest of a free text in the last column.
bool SacctRows::is_stray() const {
  if (cells_.size() >= header_.columns.size() || first_free_text_ == 0) return false;
  if (cells_.size() == 1) return !is_digit(trim(row_).front());
  return header_.columns.back().shape == SacctShape::free_text && !header_.columns[0].could_hold(cells_[0]);
}

bool SacctRows::cut_delimited() {
  const std::size_t columns = header_.columns.size();
  split_sacct_line(row_, header_.delimiter, cells_);
  // A spreadsheet that did not know the delimiter saves the row as one cell.
  if (cells_.size() == 1 && is_in_quotes(row_))
    split_sacct_line(std::string_view(row_).substr(1, row_.size() - 2), header_.delimiter, cells_);
  if (is_stray()) return false;
  while (cells_.size() < columns) {
    if (cells_.size() <= first_free_text_) fail_for_cell_count();
    const std::size_t before = cells_.size();
    join_next_line();
    // A whole row cannot be the rest of one, and must not vanish into its name.
    std::vector<std::string_view> own;
    split_sacct_line(lines_.text(), header_.delimiter, own);
    if (before > 1 && own.size() >= columns && header_.columns[0].could_hold(own[0])) fail_for_cell_count();
    split_sacct_line(row_, header_.delimiter, cells_);
  }
  if (cells_.size() > columns) absorb_extra_cells();
  for (std::string_view& cell : cells_) {
    cell = trim(cell);
    if (is_in_quotes(cell)) cell = trim(cell.substr(1, cell.size() - 2));
  }
  return true;
}

void SacctRows::join_next_line() {
  if (lines_.number() - row_line_ >= kMostLinesInRow || !lines_.next()) fail_for_cell_count();
  row_.append("\n").append(lines_.text());
  if (row_.size() > SacctLines::kLongest) fail("the row is longer than 1 MiB");
}

void SacctRows::absorb_extra_cells() {
  const std::size_t columns = header_.columns.size();
  // Lists of resources and nodes have commas too, so a comma may have split any of them.
  if (header_.delimiter != "," && cells_.size() - columns <= kMostExtraCells) {
    if (const Alignments alignments(header_.columns, cells_); alignments.exist()) {
      const std::vector<std::string_view> other = alignments.pick(false);
      cells_ = alignments.pick(true);
      for (std::size_t at = 0; at < columns; ++at) {
        const SacctColumn& column = header_.columns[at];
        if (column.field == SacctField::other || column.shape == SacctShape::free_text ||
            cells_[at] == other[at])
          continue;
        fail(with_sacct_advice(
            fmt::format("free text in this row holds the delimiter, so its {} could be {} or {}", column.name,
                        in_quotes(cells_[at]), in_quotes(other[at]))));
      }
      return;
    }
  }
  while (cells_.size() > columns && trim(cells_.back()).empty()) cells_.pop_back();
  if (cells_.size() > columns) fail_for_cell_count();
}

void SacctRows::fail_for_cell_count() const {
  if (!extents_.empty()) fail(with_sacct_advice("the row is cut short"));
  fail(with_sacct_advice(fmt::format("the row has {}, and the header {}", plural(std::ssize(cells_), "field"),
                                     header_.columns.size())));
}

std::string_view SacctRows::operator[](SacctField field) const {
  const std::optional<std::size_t> place = header_.place(field);
  return place ? cells_[*place] : std::string_view();
}

bool SacctRows::is_cut(SacctField field) const {
  const std::optional<std::size_t> place = header_.place(field);
  if (!place || extents_.empty()) return false;
  return cells_[*place].ends_with('+') && cells_[*place].size() == extents_[*place].width;
}

}  // namespace quoin::inline workload::inline slurm
