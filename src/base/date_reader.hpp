#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/time.hpp"
#include "base/written_date.hpp"

namespace date {
class time_zone;
}

namespace quoin::inline base {

enum class DateOrder { unknown, day_first, month_first };

// Reads times whose dates may state no zone. By default those are in UTC.
class DateReader {
 public:
  // A name such as Europe/Paris, or an offset such as +02:00. Unset: UTC.
  static Result<DateReader> in_zone(const std::optional<std::string>& zone);

  // All that parse_time() reads. An hour that the clocks repeat is taken the first time.
  Result<Time> read(std::string_view text, DateOrder order = DateOrder::unknown);
  // The same, for a caller that has scanned `text` already.
  Result<Time> read(WrittenDate written, std::string_view text, DateOrder order);

 private:
  Result<Duration> offset_of(const WrittenDate& written, Duration local);

  const date::time_zone* zone_ = nullptr;
  // Neighbouring rows nearly always share an offset, so the last is kept, with the local times that it
  // covers.
  Duration offset_{};
  Duration offset_from_{};
  Duration offset_until_{};
};

}  // namespace quoin::inline base
