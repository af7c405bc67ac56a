#pragma once

#include <optional>
#include <string_view>

#include "base/time.hpp"

namespace quoin::inline base {

// A date as it stands in a text, before the calendar and the time zone have their say.
struct WrittenDate {
  int year = 0;
  int month = 0;
  int day = 0;
  bool either_order = false;  // As 01/02/2024, of which `month` holds the first number.
  Duration clock{};
  std::optional<Duration> offset;  // Ahead of UTC.
  std::string_view zone;           // As CET.
};

// 2024-03-01T09:30:00Z, 3/1/24 9:30 AM, 01.03.2024, 1-Mar-2024, Fri Mar 1 09:30:00 2024 and the like.
std::optional<WrittenDate> scan_date(std::string_view text);

// +02, +0200 or -02:00.
std::optional<Duration> scan_offset(std::string_view text);

}  // namespace quoin::inline base
