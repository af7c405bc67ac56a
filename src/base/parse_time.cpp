#include <array>

#include "base/date_reader.hpp"
#include "base/parse.hpp"
#include "base/scanner.hpp"

namespace quoin::inline base {
namespace {

constexpr Duration kLongestSpan = std::chrono::days(3653);

std::optional<Duration> span_unit(std::string_view word) {
  struct Unit {
    std::array<std::string_view, 5> names;
    Duration length;
  };
  static constexpr std::array<Unit, 6> kUnits = {{
      {{"s", "sec", "secs", "second", "seconds"}, 1s},
      {{"m", "min", "mins", "minute", "minutes"}, 1min},
      {{"h", "hr", "hrs", "hour", "hours"}, 1h},
      {{"d", "day", "days"}, 24h},
      {{"w", "week", "weeks"}, 7 * 24h},
      {{"ms"}, 1ms},
  }};
  for (const Unit& unit : kUnits) {
    for (const std::string_view name : unit.names) {
      if (!name.empty() && equal_ignoring_case(word, name)) return unit.length;
    }
  }
  return std::nullopt;
}

// H:MM, then perhaps :SS and a fraction.
std::optional<Duration> take_clock(Scanner& scanner) {
  const std::optional<int> hours = scanner.take_digits(1, 9);
  const std::optional<int> minutes = hours && scanner.take(':') ? scanner.take_digits(2, 2) : std::nullopt;
  const std::optional<Decimal> seconds = scanner.take(':') ? scanner.take_decimal() : Decimal{};
  if (!minutes || *minutes > 59 || !seconds || seconds->times(1) > 60) return std::nullopt;
  return *hours * 1h + *minutes * 1min + Duration(seconds->times(1000));
}

// Slurm's H:MM:SS, D-H:MM and D-H:MM:SS. A bare 1:30 is minutes to Slurm and hours to a spreadsheet.
std::optional<Duration> clock_span(std::string_view text) {
  Scanner scanner(text);
  const bool has_days = text.find('-') != std::string_view::npos;
  if (!has_days && text.find(':') == text.rfind(':')) return std::nullopt;
  const std::optional<int> days = has_days ? scanner.take_digits(1, 9) : 0;
  if (!days || (has_days && !scanner.take('-'))) return std::nullopt;
  const std::optional<Duration> clock = take_clock(scanner);
  return clock && scanner.done() ? std::optional(*days * 24h + *clock) : std::nullopt;
}

// Seconds, or numbers that each have a unit.
std::optional<Duration> unit_span(std::string_view text) {
  Scanner scanner(text);
  scanner.take('+');
  Duration total{};
  for (bool first = true; first || !scanner.done(); first = false) {
    const std::optional<Decimal> number = scanner.take_decimal();
    const std::optional<Duration> unit = first && scanner.done() ? 1s : span_unit(scanner.take_word());
    if (!number || !unit) return std::nullopt;
    total = std::min(total + Duration(number->times(unit->count())), kForever);
    if (scanner.rest().starts_with(", ")) scanner = Scanner(scanner.rest().substr(1));
  }
  return total;
}

// Python's "1 day, 2:03:04" and pandas' "1 days 02:03:04".
std::optional<Duration> days_and_clock_span(std::string_view text) {
  Scanner scanner(text);
  const std::optional<int> days = scanner.take_digits(1, 9);
  if (!days || span_unit(scanner.take_word()) != 24h) return std::nullopt;
  scanner.take(',');
  const std::optional<Duration> clock = clock_span(scanner.rest());
  return clock ? std::optional(*days * 24h + *clock) : std::nullopt;
}

// ISO 8601's P1DT2H30M. An M before the T is a month, which has no one length.
std::optional<Duration> iso_span(std::string_view text) {
  if (!text.starts_with('P') || text.find('M') < text.find('T')) return std::nullopt;
  std::string units(text.substr(1));
  std::erase(units, 'T');
  return units.empty() || is_digit(units.back()) ? std::nullopt : unit_span(units);
}

std::optional<Duration> unsigned_span(std::string_view text) {
  for (const auto form : {unit_span, clock_span, days_and_clock_span, iso_span}) {
    if (const std::optional<Duration> span = form(text)) return span;
  }
  return std::nullopt;
}

}  // namespace

Result<Duration> parse_span(std::string_view text) {
  const std::string_view trimmed = trim(text);
  const bool negative = trimmed.starts_with('-');
  const std::optional<Duration> span = unsigned_span(trimmed.substr(negative ? 1 : 0));
  if (!span)
    return failure("{} is not a span of time, such as 90 (seconds), 1h30m or 01:30:00", in_quotes(trimmed));
  if (negative && *span > 0s) return failure("{} is negative", in_quotes(trimmed));
  if (*span > kLongestSpan) return failure("{} is absurdly long: over 10 years", in_quotes(text));
  return *span;
}

Result<Duration> parse_positive_span(std::string_view text) {
  Result<Duration> span = parse_span(text);
  if (span == Duration::zero()) return failure("{} must be longer than zero", in_quotes(text));
  return span;
}

std::optional<Result<Time>> parse_time_since_zero(std::string_view text) {
  const std::string_view trimmed = trim(text);
  const bool negative = trimmed.starts_with('-');
  if (trimmed.size() > 7 && trimmed[4] == '-' && trimmed[7] == '-') return std::nullopt;  // The usual date.
  const std::optional<Duration> span = unsigned_span(trimmed.substr(negative ? 1 : 0));
  if (!span) return std::nullopt;
  if (negative && *span > 0s) return failure("{} is negative", in_quotes(text));
  if (Time(*span) > kLatestTime) return failure("{} is absurdly late: times count seconds", in_quotes(text));
  return Time(*span);
}

Result<Time> parse_time(std::string_view text) { return DateReader().read(text); }

}  // namespace quoin::inline base
