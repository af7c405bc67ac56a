#pragma once

#include <algorithm>
#include <optional>

#include "base/time.hpp"
#include "exec/lease.hpp"

namespace quoin::inline live {

// Unix time that runs at the pace of the machine's uptime, and never goes backwards. A step of the wall clock
// may be a mistake, so it is followed only once it has lasted.
class LiveClock {
 public:
  static constexpr Duration kStepLasts = 10min;

  // `booted` is that of an earlier clock in this boot, so that a restart follows no step either.
  explicit LiveClock(Time not_before, std::optional<Time> booted = std::nullopt);

  Time now(Duration uptime = machine_uptime()) { return latest_ = std::max(latest_, booted_ + uptime); }
  [[nodiscard]] Time booted() const { return booted_; }

  // Call it now and then. Returns how far it has jumped ahead. It makes up for a step back by running slow.
  Duration follow_wall_clock(Time wall = wall_clock_now(), Duration uptime = machine_uptime());

 private:
  Time booted_;
  Time latest_;
  Duration gap_{};  // To the wall clock. The other two are uptimes.
  Duration gap_since_{};
  Duration looked_at_{};
};

}  // namespace quoin::inline live
