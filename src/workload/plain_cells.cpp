#include "workload/plain_cells.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"
#include "base/numerals.hpp"
#include "base/parse.hpp"
#include "base/scanner.hpp"
#include "base/text.hpp"

namespace quoin::inline workload {
namespace {

constexpr std::string_view kDayNumbers = "date";
constexpr Duration kDayNumberOf1970 = std::chrono::days(25'569);

// The shape of nearly every cell: digits, and perhaps a point that no locale could take for thousands.
struct SimpleNumber {
  std::size_t whole_digits = 0;
  bool has_point = false;
};

std::optional<SimpleNumber> simple_number(std::string_view text) {
  const auto* point = std::ranges::find_if_not(text, is_digit);
  const SimpleNumber number{static_cast<std::size_t>(point - text.begin()), point != text.end()};
  if (!number.has_point) return number;
  const bool doubtful = number.whole_digits <= 3 && text.end() - point == 4;
  return *point == '.' && !doubtful && std::all_of(point + 1, text.end(), is_digit) ? std::optional(number)
                                                                                    : std::nullopt;
}

std::optional<Decimal> bare_number(std::string_view text) {
  Scanner scanner(text);
  const std::optional<Decimal> number = scanner.take_decimal();
  return scanner.done() ? number : std::nullopt;
}

// A spreadsheet counts days from 1900, and these are the years 2009 to 2050.
bool may_be_day_number(const std::optional<Decimal>& number) {
  return number && number->times(1) >= 40'000 && number->times(1) <= 55'000;
}

// Counted in seconds, these would be past the year 5000.
std::string_view epoch_unit(const Decimal& number) {
  const std::int64_t count = number.times(1);
  if (count < 100'000'000'000) return "";
  return count < 100'000'000'000'000 ? "ms" : count < 100'000'000'000'000'000 ? "us" : "ns";
}

std::string with_unit(const std::string& text, std::string_view unit) {
  if (std::ranges::count(text, ':') == 1 && text.find('-') == std::string::npos) {
    const std::size_t colon = text.find(':');
    if (unit == "h") return text + ":00";
    if (unit == "min") return fmt::format("{}m{}s", text.substr(0, colon), text.substr(colon + 1));
  }
  std::optional<Decimal> number = bare_number(text);
  if (!number || unit.empty()) return text;
  if (unit == kDayNumbers) {
    const Duration since_1970 = Duration(number->times(Duration(24h).count())) - kDayNumberOf1970;
    return format_seconds(std::chrono::round<std::chrono::seconds>(since_1970));
  }
  constexpr auto kPowers =
      std::to_array<std::pair<std::string_view, int>>({{"%", -2}, {"milli", -3}, {"us", -6}, {"ns", -9}});
  for (const auto& [name, power] : kPowers) {
    if (unit == name) return fmt::format("{}e{}", number->digits, number->exponent + power);
  }
  return text + std::string(unit);
}

DateOrder order_shown(const WrittenDate& date) {
  if (!date.either_order || (date.month > 12) == (date.day > 12)) return DateOrder::unknown;
  return date.month > 12 ? DateOrder::day_first : DateOrder::month_first;
}

}  // namespace

bool means_no_value(std::string_view text) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"", "-", "--", "\\n", "na", "n/a", "#n/a", "<na>", "nan", "nat", "nil",
                                       "none", "null", "(null)", "unknown"});
  if (!text.empty() && is_digit(text.front())) return false;
  return std::ranges::any_of(kWords, [&](std::string_view word) { return equal_ignoring_case(text, word); });
}

PlainCells::PlainCells(CsvReader& csv, Notation notation, const std::optional<std::string>& time_zone)
    : csv_(csv),
      stated_(std::move(notation)),
      dates_(or_input_error(DateReader::in_zone(time_zone), "--time-zone")),
      columns_(csv.header().size()),
      date_order_(stated_.date_order) {}

void PlainCells::declare(std::size_t cell, CellKind kind, std::string unit) {
  columns_[cell] = {.kind = kind, .unit = std::move(unit)};
}

std::string_view PlainCells::read(std::size_t cell) {
  Column& column = columns_[cell];
  std::string_view text = csv_.cells()[cell];
  if (column.kind == CellKind::text || text.empty()) return text;
  const bool is_time = column.kind == CellKind::time;
  if (is_time && !column.unit_checked) check_for_day_numbers(cell);
  const std::optional<SimpleNumber> simple = simple_number(text);
  if (simple && column.unit.empty() && (!is_time || simple->whole_digits <= 11)) {
    if (simple->has_point && shown_decimal_ != '.') note_decimal(cell, '.');
    return text;
  }
  text = trim_all_spaces(text);
  if (text.starts_with('\'')) text.remove_prefix(1);  // A spreadsheet's sign for a number kept as text.
  if (means_no_value(text)) return {};
  column.plain = is_time ? plain_time(cell, text) : with_unit(plain_number(cell, text), column.unit);
  return column.plain;
}

std::string PlainCells::plain_number(std::size_t cell, std::string_view text) {
  const MarkEvidence evidence = mark_evidence(text);
  if (evidence.decimal) note_decimal(cell, *evidence.decimal);
  std::string plain = with_plain_numbers(
      text, evidence.doubtful ? settle_decimal(cell, *evidence.doubtful) : evidence.decimal.value_or('.'));
  if (plain.starts_with("\u2212")) plain.replace(0, std::string_view("\u2212").size(), "-");
  if (plain.ends_with("(s)")) plain.resize(plain.size() - 3);  // LSF's "90 second(s)".
  if (plain.ends_with('%') && bare_number(plain.substr(0, plain.size() - 1))) {
    plain.pop_back();
    return columns_[cell].unit == "%" ? plain : with_unit(plain, "%");
  }
  return plain;
}

std::string PlainCells::plain_time(std::size_t cell, std::string_view text) {
  std::string spaced;
  if (std::ranges::any_of(text, [](char letter) { return (letter & 0x80) != 0; }))
    text = spaced = with_plain_spaces(text);
  // 1.234.567 and 1709285400,5 are numbers, though they begin like dates. 20240301093000 is a date.
  const std::optional<WrittenDate> date = scan_date(text);
  const bool is_compact = text.size() == 14 && text.starts_with("20") && std::ranges::all_of(text, is_digit);
  if (date && (is_compact || !bare_number(with_plain_numbers(text, '.')))) {
    const Result<Time> time = dates_.read(*date, text, settle_date_order(cell, *date));
    if (!time) fail(cell, time.error());
    return format_seconds(*time);
  }
  const std::string plain = plain_number(cell, text);
  const std::optional<Decimal> number = bare_number(plain);
  const std::string& unit = columns_[cell].unit;
  if (number && number->exponent > 4 && number->times(1) > 100'000'000) {
    fail(cell,
         fmt::format("{} has lost its last digits, as a spreadsheet does to long numbers: export it again",
                     in_quotes(text)));
  }
  return with_unit(plain, number && unit.empty() ? epoch_unit(*number) : unit);
}

template <typename Visit>
void PlainCells::look_ahead(bool times_only, Visit settles) {
  const auto visit_row = [&](const auto& cell_at) {
    for (std::size_t cell = 0; cell < columns_.size(); ++cell) {
      const CellKind kind = columns_[cell].kind;
      if (kind != CellKind::text && (!times_only || kind == CellKind::time) && settles(cell, cell_at(cell)))
        return true;
    }
    return false;
  };
  if (visit_row([&](std::size_t cell) { return csv_.cells()[cell]; })) return;
  for (std::size_t distance = 0; const CsvRecord* row = csv_.ahead(distance); ++distance) {
    if (visit_row([&](std::size_t cell) { return row->cell(cell); })) return;
  }
}

void PlainCells::note_decimal(std::size_t cell, char mark) {
  if (!stated_.decimal && settled_decimal_ == other_mark(mark)) {
    fail(cell, fmt::format(
                   "{} has another decimal mark than the rows above: give --decimal point or --decimal comma",
                   in_quotes(csv_.cells()[cell])));
  }
  marks_are_mixed_ = marks_are_mixed_ || shown_decimal_ == other_mark(mark);
  shown_decimal_ = mark;
}

char PlainCells::settle_decimal(std::size_t cell, char doubtful) {
  if (stated_.decimal) return *stated_.decimal;
  const std::string_view text = csv_.cells()[cell];
  if (columns_[cell].kind == CellKind::whole_number && !text.ends_with("000")) return other_mark(doubtful);
  if (!settled_decimal_ && !marks_are_mixed_) settled_decimal_ = shown_decimal_;
  // A column of fixed decimals has a mark in every cell, and any other drops a fraction's last zero.
  bool has_unmarked = false;
  bool has_last_zero = false;
  if (!settled_decimal_ && !marks_are_mixed_) {
    look_ahead(false, [&](std::size_t other, std::string_view later) {
      const MarkEvidence evidence = mark_evidence(later);
      settled_decimal_ = evidence.decimal;
      const bool unmarked = !later.empty() && std::ranges::all_of(later, is_digit);
      has_unmarked = has_unmarked || (unmarked && other == cell);
      has_last_zero =
          has_last_zero || (evidence.doubtful == doubtful && other == cell && later.ends_with('0'));
      return settled_decimal_.has_value();
    });
  }
  if (settled_decimal_) return *settled_decimal_;
  if (doubtful == '.' && csv_.separator() != ';' && !marks_are_mixed_) {
    settled_decimal_ = '.';
  } else if (has_unmarked && has_last_zero) {
    settled_decimal_ = other_mark(doubtful);
    notes_.push_back(fmt::format(
        "The mark in numbers such as {} is read as separating thousands; --decimal says otherwise.",
        in_quotes(text)));
  } else {
    fail(cell,
         fmt::format(
             "the mark in {} may be decimal or separate thousands: give --decimal point or --decimal comma",
             in_quotes(text)));
  }
  return *settled_decimal_;
}

DateOrder PlainCells::settle_date_order(std::size_t cell, const WrittenDate& date) {
  const DateOrder shown = order_shown(date);
  if (date_order_ == DateOrder::unknown) date_order_ = shown;
  const std::string_view text = csv_.cells()[cell];
  if (shown != DateOrder::unknown && shown != date_order_) {
    fail(cell, fmt::format("{} has its day and month in another order than {}", in_quotes(text),
                           stated_.date_order == DateOrder::unknown ? "the file's other dates"
                                                                    : "--date-order says"));
  }
  if (!date.either_order || date.day == date.month || date_order_ != DateOrder::unknown) return date_order_;
  look_ahead(true, [&](std::size_t, std::string_view later) {
    date_order_ = order_shown(scan_date(with_plain_spaces(later)).value_or(WrittenDate()));
    return date_order_ != DateOrder::unknown;
  });
  if (date_order_ != DateOrder::unknown) return date_order_;
  fail(cell, fmt::format("{} may have its day or its month first: give --date-order dmy or --date-order mdy",
                         in_quotes(text)));
}

// A spreadsheet's day numbers could pass for seconds, but have more decimal places than seconds ever do.
void PlainCells::check_for_day_numbers(std::size_t cell) {
  Column& column = columns_[cell];
  column.unit_checked = true;
  if (!column.unit.empty()) return;
  bool all_in_range = true;
  int fine_fractions = 0;
  int values = 0;
  look_ahead(true, [&](std::size_t other, std::string_view text) {
    if (other != cell || means_no_value(text) || (values > 0 && is_letter(text.front()))) return false;
    const std::optional<Decimal> number = bare_number(with_plain_numbers(text, '.'));
    all_in_range = may_be_day_number(number);
    fine_fractions += all_in_range && number->exponent < -3 ? 1 : 0;
    ++values;
    return !all_in_range;
  });
  if (!all_in_range || values == 0) return;
  const std::string& name = csv_.header()[cell];
  const bool are_days = fine_fractions > 0;
  if (are_days) column.unit = kDayNumbers;
  notes_.push_back(
      are_days ? fmt::format("{} is read as a spreadsheet's day numbers.", in_quotes(name))
               : fmt::format("{} is read as seconds, but looks like a spreadsheet's day numbers. If it is, "
                             "give its unit, as in --column submit=NAME:date.",
                             in_quotes(name)));
}

void PlainCells::fail(std::size_t cell, std::string_view cause) const {
  csv_.fail(fmt::format("{}: {}", printable(csv_.header()[cell]), cause));
}

}  // namespace quoin::inline workload
