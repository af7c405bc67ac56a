#include "core/predict/survival.hpp"

#include <gtest/gtest.h>

namespace quoin {
namespace {

using core::Survival;

TEST(Survival, OfACertainRunTimeIsThatRunTime) {
  const Survival survival({.early = {2h, 2h}, .percentiles = {2h, 2h, 2h, 2h, 2h, 2h}});

  EXPECT_EQ(survival.time_between(0s, kForever), 2h);
  EXPECT_EQ(survival.time_between(90min, 5h), 30min);
  EXPECT_EQ(survival.time_between(2h, kForever), 0s);
  EXPECT_EQ(survival.time_per_end(30min, 10min), 90min);
  EXPECT_EQ(survival.time_per_end(3h, 10min), 3h);
}

TEST(Survival, CountsARareLongRunLittleUntilTheJobTurnsOutToBeOne) {
  const Survival survival({.early = {1min, 1min}, .percentiles = {1min, 1min, 100h, 100h, 100h, 100h}});

  EXPECT_GT(survival.time_between(0s, kForever), 15h);
  EXPECT_LT(survival.time_per_end(0s, 30min), 15min);
  EXPECT_GT(survival.time_per_end(1h, 30min), 50h);
}

}  // namespace
}  // namespace quoin
