#include "live/clock.hpp"

#include <utility>

namespace quoin::inline live {
namespace {

constexpr Duration kNoStep = 1s;
constexpr int kSlowByOneIn = 10;
constexpr Duration kLongestStandstill = 100ms;

}  // namespace

LiveClock::LiveClock(Time not_before, std::optional<Time> booted) {
  const Duration uptime = machine_uptime();
  booted_ = std::max(booted.value_or(wall_clock_now() - uptime), not_before - uptime);
  gap_since_ = looked_at_ = uptime;
}

Duration LiveClock::follow_wall_clock(Time wall, Duration uptime) {
  const Duration elapsed = uptime - std::exchange(looked_at_, uptime);
  const Duration gap = wall - (booted_ + uptime);
  if (std::chrono::abs(gap - std::exchange(gap_, gap)) >= kNoStep) gap_since_ = uptime;
  if (std::chrono::abs(gap) < kNoStep || uptime - gap_since_ < kStepLasts) return {};

  booted_ += gap > Duration() ? gap : -std::min(elapsed / kSlowByOneIn, kLongestStandstill);
  return std::max(gap, Duration());
}

}  // namespace quoin::inline live
