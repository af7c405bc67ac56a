#include "base/date_reader.hpp"

#include <date/tz.h>

#include <algorithm>
#include <array>

#include "base/parse.hpp"
#include "base/text.hpp"

namespace quoin::inline base {
namespace {

// The common meaning of an abbreviation, unless a rarer one has the offset `stated`. CST, IST and BST have
// several common meanings, and so are absent.
std::optional<Duration> abbreviated_offset(std::string_view name, Duration stated) {
  struct Meaning {
    std::string_view name;
    Duration offset;
  };
  constexpr auto kMeanings = std::to_array<Meaning>({
      {"Z", 0h},    {"UTC", 0h},  {"GMT", 0h},  {"CET", 1h},  {"CEST", 2h}, {"EET", 2h},  {"EEST", 3h},
      {"JST", 9h},  {"KST", 9h},  {"EST", -5h}, {"EDT", -4h}, {"CDT", -5h}, {"MST", -7h}, {"MDT", -6h},
      {"PST", -8h}, {"PDT", -7h}, {"PST", 8h},  {"PDT", 9h},  {"CDT", -4h}, {"CDT", 9h},  {"KST", 510min},
  });
  std::optional<Duration> found;
  for (const auto& [known, offset] : kMeanings) {
    if (equal_ignoring_case(name, known) && (!found || offset == stated)) found = offset;
  }
  return found;
}

// What the zone itself means by an abbreviation, at that time or in the season before or after.
std::optional<Duration> offset_in_zone(const date::time_zone& zone, std::string_view name, Duration local) {
  const date::sys_info now = zone.get_info(date::local_time<Duration>(local)).first;
  if (equal_ignoring_case(now.abbrev, name)) return now.offset;
  for (const date::sys_seconds other : {now.end, now.begin - 1s}) {
    if (std::chrono::abs(other.time_since_epoch() - local) > date::years(1)) continue;
    if (const date::sys_info near = zone.get_info(other); equal_ignoring_case(near.abbrev, name))
      return near.offset;
  }
  return std::nullopt;
}

}  // namespace

Result<DateReader> DateReader::in_zone(const std::optional<std::string>& zone) {
  DateReader reader;
  if (!zone || equal_ignoring_case(*zone, "utc")) return reader;
  if (const std::optional<Duration> offset = scan_offset(*zone)) {
    reader.offset_ = *offset;
    return reader;
  }
  try {
    for (const date::time_zone& known : date::get_tzdb().zones) {
      if (equal_ignoring_case(known.name(), *zone)) reader.zone_ = &known;
    }
  } catch (const std::runtime_error&) {
    return failure("this system has no time zones: install tzdata, or give an offset such as +02:00");
  }
  if (reader.zone_ != nullptr) return reader;
  return failure("{} is not a time zone, such as Europe/Paris or +02:00", in_quotes(*zone));
}

Result<Time> DateReader::read(std::string_view text, DateOrder order) {
  if (std::optional<Result<Time>> counted = parse_time_since_zero(text)) return *std::move(counted);
  const std::optional<WrittenDate> written = scan_date(text);
  if (!written) {
    return failure("{} is not a time: seconds, a span such as 90m, or a date such as 2024-03-01T09:30:00Z",
                   in_quotes(text));
  }
  return read(*written, text, order);
}

Result<Time> DateReader::read(WrittenDate written, std::string_view text, DateOrder order) {
  if (written.either_order) {
    if (order == DateOrder::unknown && written.day != written.month && written.day <= 12 &&
        written.month <= 12)
      return failure("{} may have its day or its month first: write it as 2024-03-01", in_quotes(text));
    if (order == DateOrder::day_first || (order == DateOrder::unknown && written.month > 12))
      std::swap(written.day, written.month);
  }
  const date::year_month_day day = date::year(written.year) / written.month / written.day;
  if (!day.ok()) return failure("{} is not a date: the calendar has no such day", in_quotes(text));
  const Duration local = date::sys_days(day).time_since_epoch() + written.clock;
  const Result<Duration> offset = offset_of(written, local);
  if (!offset) return failure("{} {}", in_quotes(text), offset.error());
  const Time time(local - *offset);
  if (time < Time() || time > kLatestTime) return failure("{} is not between 1970 and 2200", in_quotes(text));
  return time;
}

Result<Duration> DateReader::offset_of(const WrittenDate& written, Duration local) {
  if (written.offset) return *written.offset;
  if (!written.zone.empty()) {
    if (const auto own = zone_ != nullptr ? offset_in_zone(*zone_, written.zone, local) : std::nullopt)
      return *own;
    if (const auto known = abbreviated_offset(written.zone, zone_ == nullptr ? offset_ : 0h)) return *known;
    return failure("does not say which zone {} is: name it, as in --time-zone America/Chicago",
                   in_quotes(written.zone));
  }
  if (zone_ != nullptr && (local < offset_from_ || local >= offset_until_)) {
    const date::sys_info info = zone_->get_info(date::local_time<Duration>(local)).first;
    offset_ = info.offset;
    // No offset reaches a day, so these local times are clear of both changes.
    offset_from_ = info.begin.time_since_epoch() + 24h;
    offset_until_ = info.end.time_since_epoch() - 24h;
  }
  return offset_;
}

}  // namespace quoin::inline base
