#include "gpu/neighbourhood.hpp"

#include <gtest/gtest.h>

namespace quoin {
namespace {

const Neighbourhood kLeftSocket{.cpus = {0, 1, 2, 3}, .numa_nodes = {0}};
const Neighbourhood kRightSocket{.cpus = {4, 5, 6, 7}, .numa_nodes = {1}};

std::optional<Neighbourhood> pinned(DeviceSet devices, MilliGpus gpus, int cpus) {
  return pinning_for({kLeftSocket, kLeftSocket, kRightSocket, {}}, devices, gpus, whole_cpus(cpus));
}

TEST(Pinning, GivesAllTheCoresNextToThePodsGpus) {
  EXPECT_EQ(pinned({1}, kOneGpu, 2), kLeftSocket);
  EXPECT_EQ(pinned({2}, kOneGpu, 4), kRightSocket);
  EXPECT_EQ(pinned({0, 2}, whole_gpus(2), 6), (Neighbourhood{{0, 1, 2, 3, 4, 5, 6, 7}, {0, 1}}));
}

TEST(Pinning, LeavesFreeAPodThatAsksForMoreThanItsGpusPart) {
  EXPECT_FALSE(pinned({0}, kOneGpu, 3));
  EXPECT_FALSE(pinned({0, 1}, whole_gpus(2), 5));
  EXPECT_FALSE(pinned({0}, MilliGpus(500), 2));
  EXPECT_TRUE(pinned({0}, MilliGpus(500), 1));
}

TEST(Pinning, LeavesFreeAPodWithNoGpuOrOneOfUnknownPlace) {
  EXPECT_FALSE(pinned({}, MilliGpus(), 1));
  EXPECT_FALSE(pinned({2, 3}, whole_gpus(2), 1));
}

}  // namespace
}  // namespace quoin
