#include "workload/csv_records.hpp"

#include <algorithm>

#include "base/csv_cell.hpp"
#include "base/text.hpp"

namespace quoin::inline workload {
namespace {

constexpr std::size_t kHeadSize = 1 << 16;
constexpr int kMostTitleLines = 50;

constexpr bool ends_line(int letter) { return letter == '\n' || letter == '\r'; }

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  return line;
}

std::string_view without_padding(std::string_view line) {
  constexpr std::string_view kPadding = ",;|\t\" ";
  line.remove_prefix(std::min(line.find_first_not_of(kPadding), line.size()));
  return trim_all_spaces(line.substr(0, line.find_last_not_of(kPadding) + 1));
}

struct HeaderGuess {
  std::ptrdiff_t known_names = -1;
  std::size_t cells = 0;
  std::size_t offset = 0;
  char separator = ',';
};

HeaderGuess best_split(std::string_view line, std::string_view separators,
                       const CsvRecords::IsColumn& is_column) {
  HeaderGuess best;
  for (const char& separator : separators) {
    const std::vector<std::string_view> names = split_list(line, {&separator, 1});
    const std::ptrdiff_t known = std::ranges::count_if(
        names, [&](std::string_view name) { return is_column && is_column(without_padding(name)); });
    if (std::pair(known, names.size()) > std::pair(best.known_names, best.cells))
      best = {.known_names = known, .cells = names.size(), .separator = separator};
  }
  return best;
}

}  // namespace

CsvRecords::CsvRecords(std::string path, std::unique_ptr<ByteSource> text, const IsColumn& is_column,
                       std::optional<char> separator)
    : path_(std::move(path)), source_(std::move(text)) {
  while (head_.size() < kHeadSize && refill()) head_ += pending_;
  pending_ = head_;
  skip_to_header(is_column, separator);
}

void CsvRecords::skip_to_header(const IsColumn& is_column, std::optional<char> separator) {
  std::string separators = separator ? std::string(1, *separator) : ",;\t|";
  HeaderGuess header{.offset = head_.size()};
  std::string_view rest = head_;
  for (int tried = 0; tried < kMostTitleLines && !rest.empty();) {
    const std::size_t offset = head_.size() - rest.size();
    const std::string_view line = take_line(rest);
    const std::string_view content = without_padding(line);
    if (equal_ignoring_case(content.substr(0, 4), "sep=") && content.size() <= 5) {
      const std::string_view stated = line.substr(line.find('=') + 1, 1);
      if (!separator && !stated.empty() && stated != "\"") separators = stated;
    } else if (!content.empty() &&
               (!content.starts_with('#') ||
                (content.size() > 1 && line.starts_with(std::string("#") + separators.front())))) {
      ++tried;
      HeaderGuess guess = best_split(line, separators, is_column);
      guess.offset = offset;
      // A title is one cell, and may be a word such as Queue.
      const bool after_title = header.cells == 1 && guess.cells > 1;
      if (after_title ||
          guess.known_names > std::max<std::ptrdiff_t>(header.known_names, tried == 1 ? -1 : 1))
        header = guess;
    }
  }
  separator_ = header.separator;
  for (; head_.size() - pending_.size() < header.offset; ++line_) {
    const std::string_view content = without_padding(take_line(pending_));
    if (!content.empty() && !equal_ignoring_case(content.substr(0, 4), "sep="))
      preamble_.emplace_back(content);
  }
}

bool CsvRecords::read(CsvRecord& record) {
  do {
    if (peek() == kEnd) return false;
    record.line = line_;
    record.text.clear();
    record.ends.clear();
    do {
      read_cell(record);
      record.ends.push_back(record.text.size());
    } while (take(separator_));
    if (!take_line_end() && peek() != kEnd)
      throw InputError(path_, record.line,
                       "text follows a closing quote: double the quotes inside a cell, or give --separator");
  } while (record.text.empty());
  return true;
}

void CsvRecords::read_cell(CsvRecord& record) {
  const std::size_t begin = record.text.size();
  skip_spaces();
  const bool quoted = take('"');
  if (quoted) {
    read_quoted_cell(record);
  } else {
    copy_until(separator_, record);
  }
  const std::string_view raw = std::string_view(record.text).substr(begin);
  if (raw.empty() || (is_digit(raw.back()) && is_digit(raw.front()))) return;
  std::string_view cell = quoted ? raw : trim_all_spaces(raw);
  // A spreadsheet keeps the zeros of ="007".
  if (!quoted && cell.size() > 2 && cell.starts_with("=\"") && cell.ends_with('"'))
    cell = cell.substr(2, cell.size() - 3);
  cell = without_formula_guard(cell);
  if (cell.size() != raw.size()) record.text.replace(begin, raw.size(), std::string(cell));
}

void CsvRecords::read_quoted_cell(CsvRecord& record) {
  while (true) {
    copy_until('"', record);
    if (take_line_end()) {
      record.text += '\n';
      continue;
    }
    if (!take('"')) throw InputError(path_, record.line, "a quote opens here and never closes");
    if (!take('"')) break;
    record.text += '"';
  }
  skip_spaces();
}

void CsvRecords::copy_until(char stop, CsvRecord& record) {
  const auto stops = [stop](char letter) { return letter == stop || ends_line(letter); };
  do {
    const std::size_t length = std::ranges::find_if(pending_, stops) - pending_.begin();
    record.text.append(pending_.substr(0, length));
    pending_.remove_prefix(length);
    if (record.text.size() + record.ends.size() > kLongestRow)
      throw InputError(path_, record.line, "the row is over 1 MiB long, or a quote never closes");
  } while (pending_.empty() && refill());
}

void CsvRecords::skip_spaces() {
  while ((peek() == ' ' || peek() == '\t') && peek() != separator_) pending_.remove_prefix(1);
}

bool CsvRecords::take(char letter) {
  if (peek() != static_cast<unsigned char>(letter)) return false;
  pending_.remove_prefix(1);
  return true;
}

bool CsvRecords::take_line_end() {
  if (!ends_line(peek())) return false;
  ++line_;
  take('\r');
  take('\n');
  return true;
}

bool CsvRecords::refill() {
  const Result<std::string_view> piece = source_->next();
  if (!piece) throw InputError(path_, line_, piece.error());
  pending_ = *piece;
  return !pending_.empty();
}

}  // namespace quoin::inline workload
