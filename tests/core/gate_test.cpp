#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::SizeIs;

TEST(Xid, OfAnApplicationNeverGatesAndDifferentJobsBringTheProbeForward) {
  Scenario s{nodes(1).gpus(1)};
  s.at(0s).submit(3, job("buggy").runs(10min));
  for (const Duration time : {1min, 5min}) s.at(time).raise_xid(1, 0, 13);
  s.at(15min).raise_xid(1, 0, 31);

  s.run_until(1h);
  EXPECT_THAT(s.gates(1), IsEmpty());
  EXPECT_THAT(s.probes(1, 0), ElementsAre(20min));
  EXPECT_EQ(s["buggy3"].first_start(), 20min + 30s);
}

TEST(Xid, GatesOneGpuAndMovesOnlyItsJob) {
  Scenario s{nodes(1).gpus(3)};
  s.at(0s).submit(2, job("A"));
  for (int line = 0; line < 90; ++line) s.at(1min + line * 100ms).raise_xid(1, 0, 48);

  s.run_until(1h);
  ASSERT_THAT(s.gates(1), SizeIs(1));
  EXPECT_EQ(s.gates(1)[0].evidence, "Xid 48 on GPU 0: a double-bit memory error");
  EXPECT_THAT(s["A1"].stops, ElementsAre(Pair(1min, StopCause::node_fault)));
  EXPECT_EQ(s["A1"].seats.at(0).devices, DeviceSet{2});
  EXPECT_THAT(s["A2"].stops, IsEmpty());
}

TEST(Xid, GatesTheNodeAcrossARestartUntilItIsRepaired) {
  Scenario s{nodes(1)};
  s.at(0s).submit(job("A"));
  s.at(1min).raise_xid(1, 7, 79);
  s.at(1h).restart();
  s.at(72h).repair(1);

  s.run_until(2h);
  EXPECT_THAT(s.why("A").reason, HasSubstr("node1 is gated (Xid 79 on GPU 7"));
  s.run_until(73h);
  EXPECT_THAT(s["A"].starts, ElementsAre(0s, 72h));
}

TEST(Xid, ABurstIsOneIncidentAndTheThirdSuspectIncidentGates) {
  Scenario s{nodes(1)};
  for (const Duration incident : {1h, 2h, 3h}) {
    for (int line = 0; line < 10; ++line) s.at(incident + line * 1s).raise_xid(1, 3, 94);
  }

  s.run_until(150min);
  EXPECT_THAT(s.gates(1), IsEmpty());
  EXPECT_THAT(s.probes(1, 3), ElementsAre(1h, 2h));
  s.run_until(4h);
  ASSERT_THAT(s.gates(1), SizeIs(1));
  EXPECT_THAT(s.gates(1)[0].evidence, HasSubstr("3 incidents"));
}

TEST(Xid, ThatTheCatalogCallsHarmlessNeverGatesHoweverOftenItComes) {
  for (const int xid : {37, 39, 41, 60, 67, 72, 80, 85, 96, 105, 107, 126, 135, 141, 153, 157, 161}) {
    Scenario s{nodes(1)};
    for (const Duration incident : {1h, 2h, 3h}) s.at(incident).raise_xid(1, 0, xid);
    s.run_until(4h);
    EXPECT_THAT(s.gates(1), IsEmpty()) << xid;
  }
}

TEST(Xid, ThatRetiresAPartOfTheCardGatesItAtOnce) {
  Scenario s{nodes(1)};
  s.at(1h).raise_xid(1, 0, 156);
  s.run_until(2h);
  EXPECT_THAT(s.gates(1), SizeIs(1));
}

TEST(Xid, TheSiteOverridesTheTable) {
  Cluster cluster = cluster_of({nodes(2)});
  cluster.rules.xids = {{79, XidAction::ignore}, {63, XidAction::gate_node}};
  Scenario s{cluster};
  s.at(0s).raise_xid(1, 0, 79);
  s.at(0s).raise_xid(2, 0, 63);

  s.run_until(1h);
  EXPECT_THAT(s.gates(1), IsEmpty());
  EXPECT_THAT(s.gates(2), SizeIs(1));
}

TEST(Gate, TakesAReservationOffTheCard) {
  Scenario s{nodes(2)};
  s.at(0s).submit(job("short").gpus(7).estimate(1h).runs(1h));
  s.at(0s).submit(job("long").gpus(7).estimate(5h).runs(5h));
  s.at(1s).submit(job("whole").gpus(8).priority(10));
  s.at(1s).submit(job("rival").gpus(8));
  s.at(1min).act([&] {
    s.tell(XidRaised{s.engine().find(s["whole"].id)->nomination.value().pods[0].seat.node, 7, 48});
  });

  s.run_until(6h);
  EXPECT_THAT(s.gates(s["whole"].nodes().at(0)), IsEmpty());
}

TEST(Breaker, StopsAStormOfOneXidButNotAnother) {
  Scenario s{nodes(10)};
  for (int node = 1; node <= 9; ++node) s.at(node * 1s).raise_xid(node, 0, 79);
  s.at(1min).raise_xid(10, 0, 74);
  s.at(2min).submit(8, job("A").gpus(8));

  s.run_until(2min);
  EXPECT_EQ(s.running("A"), 7);
  EXPECT_THAT(s.open_breakers(), ElementsAre(HasSubstr("Xid 79 gated 16 of 80 GPUs")));
  s.run_until(2h);
  EXPECT_THAT(s.open_breakers(), IsEmpty());
}

TEST(Breaker, ClosesAgainWhenWhatItGatedIsRepaired) {
  Scenario s{nodes(2)};
  s.at(1s).raise_xid(1, 0, 79);
  s.at(5min).tell(NodeRepaired{NodeId(0)});
  s.at(10min).raise_xid(2, 0, 79);

  s.run_until(10min);
  EXPECT_EQ(s.gates(2).size(), 1U);
}

TEST(Breaker, KeepsABadProbeFromDrainingASmallCluster) {
  Scenario s{nodes(3)};
  for (int node = 1; node <= 3; ++node) s.at(0s).plant(node, 0, {ProbeResult::wrong_answer});
  s.at(25h).submit(3, job("A").gpus(8));

  s.run_until(26h);
  EXPECT_EQ(s.running("A"), 2);
  EXPECT_THAT(s.open_breakers(), ElementsAre(HasSubstr("probes gated 8 of 24 GPUs")));
}

TEST(Health, DoesNothingWhenOff) {
  Cluster cluster = cluster_of({nodes(1)});
  cluster.rules.settings.health = false;
  Scenario s{cluster};
  s.at(0s).raise_xid(1, 0, 79);

  s.run_until(72h);
  EXPECT_THAT(s.gates(1), IsEmpty());
  EXPECT_THAT(s.probes(1, 0), IsEmpty());
}

}  // namespace
}  // namespace quoin
