#include "kube/health/node_faults.hpp"

#include <gmock/gmock.h>

namespace quoin::kube {
namespace {

TEST(NodeFaults, AConditionGatesOnlyIfItsNameSaysWhichWayIsBad) {
  const auto gates = [](const char* type, const char* status) {
    return !faulty_conditions_of({.conditions = {{type, status}}}).empty();
  };

  EXPECT_TRUE(gates("Ready", "False"));
  EXPECT_TRUE(gates("Ready", "Unknown"));
  EXPECT_TRUE(gates("GpuUnhealthy", "True"));
  EXPECT_TRUE(gates("GcmXidErrorsProblem", "True"));
  EXPECT_TRUE(gates("AcceleratedHardwareReady", "False"));

  EXPECT_FALSE(gates("Ready", "True"));
  EXPECT_FALSE(gates("GpuUnhealthy", "False"));
  EXPECT_FALSE(gates("GpuUnhealthy", "Unknown"));
  EXPECT_FALSE(gates("GpuHealthy", "True"));
  EXPECT_FALSE(gates("GpuDriverInstalled", "True"));
  EXPECT_FALSE(gates("DiskProblem", "True"));
}

TEST(NodeFaults, ACheckIsNamedSoThatATaintCanHoldIt) {
  const KubeNode node{.conditions = {{"example.com/GpuLost" + std::string(80, 'x'), "True"}}};

  EXPECT_THAT(faulty_conditions_of(node),
              testing::ElementsAre(testing::Key(testing::MatchesRegex("condition-examplecomGpuLostx{36}"))));
}

}  // namespace
}  // namespace quoin::kube
