#pragma once

#include <algorithm>
#include <chrono>

#include "base/time.hpp"
#include "exec/posix.hpp"

namespace quoin::inline live {

// Unix time that never goes backwards. If the wall clock is set back this one keeps ticking ahead of it, so
// that time limits still run out.
class LiveClock {
 public:
  explicit LiveClock(Time not_before) : origin_(not_before - uptime()) {}

  Time now() {
    const Time wall = wall_clock_now();
    const Duration up = uptime();
    origin_ = std::max(origin_, wall - up);
    return origin_ + up;
  }

 private:
  static Duration uptime() {
    return std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now().time_since_epoch());
  }

  Time origin_;
};

}  // namespace quoin::inline live
