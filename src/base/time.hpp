#pragma once

#include <chrono>
#include <cstdint>

namespace quoin::inline base {

using namespace std::chrono_literals;

using Duration = std::chrono::duration<std::int64_t, std::milli>;

// The driver's clock: Unix time when live, and the trace's own in a replay. It cannot be read, only told.
struct DriverClock {
  using duration = Duration;
};
using Time = std::chrono::time_point<DriverClock, Duration>;

// Longer than any real span, and still safe to add to any real time.
constexpr Duration kForever = Duration(std::int64_t{1} << 56);
constexpr Time kNever = Time(kForever);

constexpr double in_seconds(Duration span) { return static_cast<double>(span.count()) / 1000; }
constexpr double in_seconds(Time time) { return in_seconds(time.time_since_epoch()); }

}  // namespace quoin::inline base
