#include "base/written_date.hpp"

#include <array>
#include <span>

#include "base/scanner.hpp"

namespace quoin::inline base {
namespace {

constexpr std::array<std::string_view, 12> kMonthNames = {"january",   "february", "march",    "april",
                                                          "may",       "june",     "july",     "august",
                                                          "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdayNames = {"monday", "tuesday",  "wednesday", "thursday",
                                                           "friday", "saturday", "sunday"};

// One of the names, or three or more of its first letters. Returns its place from 1, or 0.
int take_name(Scanner& scanner, std::span<const std::string_view> names) {
  Scanner ahead = scanner;
  const std::string_view word = ahead.take_word();
  for (std::size_t at = 0; word.size() >= 3 && at < names.size(); ++at) {
    if (!equal_ignoring_case(word, names[at].substr(0, word.size()))) continue;
    scanner = ahead;
    return static_cast<int>(at) + 1;
  }
  return 0;
}

bool take_exact_word(Scanner& scanner, std::string_view word) {
  Scanner ahead = scanner;
  if (!equal_ignoring_case(ahead.take_word(), word)) return false;
  scanner = ahead;
  return true;
}

void skip_any_of(Scanner& scanner, std::string_view letters) {
  while (!scanner.done() && letters.find(scanner.rest().front()) != std::string_view::npos)
    scanner.take(scanner.rest().front());
}

void skip_day_suffix(Scanner& scanner) {
  for (const std::string_view suffix : {"st", "nd", "rd", "th"}) take_exact_word(scanner, suffix);
  skip_any_of(scanner, " -/.,");
}

// Two digits are read as POSIX does. Returns 0, and takes nothing, if the digits begin a time of day.
int take_year(Scanner& scanner) {
  if (const std::optional<int> year = scanner.take_digits(4, 4)) return *year;
  Scanner ahead = scanner;
  const std::optional<int> year = ahead.take_digits(2, 2);
  if (!year || ahead.take(':')) return 0;
  scanner = ahead;
  return *year + (*year < 69 ? 2000 : 1900);
}

void take_year_first(Scanner& scanner, WrittenDate& date) {
  skip_any_of(scanner, "-/. ");
  const std::optional<int> month = scanner.take_digits(1, 2);
  date.month = month ? *month : take_name(scanner, kMonthNames);
  skip_any_of(scanner, "-/. ");
  date.day = scanner.take_digits(1, 2).value_or(0);
}

void take_year_last(Scanner& scanner, WrittenDate& date) {
  date.month = take_name(scanner, kMonthNames);
  skip_any_of(scanner, " -/.");
  date.day = scanner.take_digits(1, 2).value_or(0);
  const bool dots = scanner.rest().starts_with('.');
  const bool dashes = scanner.rest().starts_with('-');
  skip_day_suffix(scanner);
  if (date.month == 0) date.month = take_name(scanner, kMonthNames);
  const bool all_digits = date.month == 0;
  if (all_digits) date.month = scanner.take_digits(1, 2).value_or(0);
  skip_any_of(scanner, " -/.,");
  // The year of 24-03-01 may be at either end.
  date.year = all_digits && dashes ? scanner.take_digits(4, 4).value_or(0) : take_year(scanner);
  date.either_order = all_digits && !dots;
  if (date.either_order) std::swap(date.day, date.month);
}

std::optional<Duration> take_time_of_day(Scanner& scanner) {
  std::optional<int> hours = scanner.take_digits(1, 2);
  if (!hours) return 0s;
  const bool colons = scanner.take(':');
  const std::optional<int> minutes = scanner.take_digits(2, 2);
  const std::optional<int> seconds = scanner.take(':') || !colons ? scanner.take_digits(2, 2) : 0;
  Duration fraction{};
  if (scanner.take('.') || scanner.take(',')) {
    for (Duration place = 100ms; const std::optional<int> digit = scanner.take_digits(1, 1); place /= 10)
      fraction += *digit * place;
  }
  if (!minutes || *minutes > 59 || !seconds || *seconds > 60) return std::nullopt;
  const bool afternoon = take_exact_word(scanner, "pm");
  if (afternoon || take_exact_word(scanner, "am")) {
    if (*hours > 12) return std::nullopt;
    hours = *hours % 12 + (afternoon ? 12 : 0);
  }
  const Duration clock = *hours * 1h + *minutes * 1min + *seconds * 1s + fraction;
  return clock <= 24h ? std::optional(clock) : std::nullopt;
}

std::optional<Duration> take_offset(Scanner& scanner) {
  Scanner ahead = scanner;
  const bool behind = ahead.take('-');
  if (!behind && !ahead.take('+')) return std::nullopt;
  const int hours = ahead.take_digits(1, 2).value_or(24);
  const int minutes =
      ahead.take(':') ? ahead.take_digits(2, 2).value_or(60) : ahead.take_digits(2, 2).value_or(0);
  if (hours > 23 || minutes > 59) return std::nullopt;
  scanner = ahead;
  return (behind ? -1 : 1) * (hours * 1h + minutes * 1min);
}

}  // namespace

std::optional<WrittenDate> scan_date(std::string_view text) {
  Scanner scanner(text);
  WrittenDate date;
  if (take_name(scanner, kWeekdayNames) > 0) skip_any_of(scanner, " ,.");
  if (const std::optional<int> year = scanner.take_digits(4, 4)) {
    date.year = *year;
    take_year_first(scanner, date);
  } else {
    take_year_last(scanner, date);
  }
  if (!scanner.take('T')) {
    skip_any_of(scanner, " ,_t");
    take_exact_word(scanner, "at");
  }
  const std::optional<Duration> clock = take_time_of_day(scanner);
  if (!clock) return std::nullopt;
  date.clock = *clock;
  if (!scanner.done()) {
    date.zone = scanner.take_word();
    date.offset = take_offset(scanner);
    if (date.offset) scanner.take_word();  // Go writes +0100 CET.
    if (date.year == 0) date.year = scanner.take_digits(4, 4).value_or(0);
  }
  if (!scanner.done() || date.year == 0 || date.month == 0 || date.day == 0) return std::nullopt;
  return date;
}

std::optional<Duration> scan_offset(std::string_view text) {
  Scanner scanner(text);
  const std::optional<Duration> offset = take_offset(scanner);
  return scanner.done() ? offset : std::nullopt;
}

}  // namespace quoin::inline base
