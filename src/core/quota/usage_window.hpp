#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "base/time.hpp"
#include "base/units.hpp"

namespace quoin::core::inline quota {

// GPU time over a window that slides in steps of one 28th of its length.
class UsageWindow {
 public:
  static constexpr std::int64_t kSteps = 28;

  static Duration step_of(Duration window) { return std::max(window / kSteps, Duration(1)); }

  // Counts `rate` from `from` to `to`, and slides up to `to`. Calls must leave no gap between them.
  void accrue(Time from, Time to, MilliGpus rate, Duration window) {
    const Duration step = step_of(window);
    const std::int64_t last = to.time_since_epoch() / step;
    std::int64_t at = from.time_since_epoch() / step;
    if (last - at > kSteps) {
      *this = {};
      at = last - kSteps;
      from = Time(at * step);
    }
    for (;; from = Time(++at * step)) {
      const std::int64_t used = rate.count() * (std::min(to, Time((at + 1) * step)) - from).count();
      slot(at) += used;
      total_ += used;
      if (at == last) return;
      total_ -= std::exchange(slot(at + 1), 0);
    }
  }

  [[nodiscard]] double gpu_hours() const { return static_cast<double>(total_) / (1000.0 * 3'600'000); }

 private:
  std::int64_t& slot(std::int64_t step) { return steps_[static_cast<std::uint64_t>(step) % steps_.size()]; }

  // In thousandths of a GPU times milliseconds. One more than kSteps, since the latest is still filling.
  std::array<std::int64_t, kSteps + 1> steps_{};
  std::int64_t total_ = 0;
};

}  // namespace quoin::core::inline quota
