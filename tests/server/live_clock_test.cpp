#include <gtest/gtest.h>

#include "live/clock.hpp"

namespace quoin {
namespace {

class SteppedClock : public testing::Test {
 protected:
  // Returns how far the clock then is ahead of the true time.
  Duration run_for(Duration span, Duration wall_is_ahead_by) {
    for (const Duration until = uptime + span; uptime < until;) {
      const Time before = clock.now(uptime);
      uptime += 1s;
      jumped += clock.follow_wall_clock(booted + uptime + wall_is_ahead_by, uptime);
      EXPECT_GT(clock.now(uptime), before);
    }
    return clock.now(uptime) - (booted + uptime);
  }

  Time booted{1000h};
  LiveClock clock{Time(), booted};
  Duration uptime = machine_uptime();
  Duration jumped{};
};

TEST_F(SteppedClock, FollowsAStepAheadOnlyOnceItHasLasted) {
  EXPECT_EQ(run_for(9min, 2h), 0s);
  EXPECT_EQ(run_for(1min, 0s), 0s);
  EXPECT_EQ(run_for(9min, 2h), 0s);
  EXPECT_EQ(run_for(2min, 2h), 2h);
  EXPECT_EQ(jumped, 2h);
}

TEST_F(SteppedClock, MakesUpForAStepBackByRunningSlow) {
  EXPECT_EQ(run_for(10min, -1min), 0s);
  EXPECT_EQ(run_for(100s, -1min), -10s);
  EXPECT_LT(std::chrono::abs(run_for(1h, -1min) + 1min), 1s);
  EXPECT_EQ(jumped, 0s);
}

TEST(LiveClock, StartsNoEarlierThanTheLastCommit) {
  const Time last_commit = wall_clock_now() + 1h;
  LiveClock clock(last_commit);
  EXPECT_GE(clock.now(), last_commit);
  EXPECT_LT(clock.now(), last_commit + 1min);
}

}  // namespace
}  // namespace quoin
