#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Nodes 1 to 8, in NVLink domains of two and racks of four. Domain names repeat between the racks.
Cluster two_racks() {
  std::vector<NodesSketch> sketches;
  for (const char* rack : {"r1", "r2"}) {
    for (const char* domain : {"d1", "d2"})
      sketches.push_back(nodes(2).in("nvlink", domain).in("rack", rack));
  }
  return cluster_of(sketches);
}

void occupy(Scenario& s, int node, int gpus = 8) {
  s.at(0s).tell(ForeignClaimed{
      ForeignId(node), {NodeId(node - 1), DeviceSet::first(gpus)}, {.gpus = whole_gpus(gpus)}});
}

TEST(Topology, AGangGetsTheSmallestSubtreeThatHoldsIt) {
  const std::vector<std::pair<JobSketch, std::vector<int>>> cases = {
      {job("gang").pods(4).gpus(2), {2, 2, 2, 2}},
      {job("gang").pods(2).gpus(8), {7, 8}},
      {job("gang").pods(3).gpus(8), {6, 7, 8}},
      {job("gang").pods(4).gpus(8), {2, 6, 7, 8}},
  };
  for (const auto& [gang, expected] : cases) {
    Scenario s{two_racks()};
    for (const int node : {1, 3, 5}) occupy(s, node);
    s.at(1s).submit(gang);

    s.run_until(1s);
    EXPECT_EQ(s["gang"].nodes(), expected);
  }
}

TEST(Topology, SmallJobsFillBrokenDomainsBeforeTheyOpenWholeOnes) {
  Scenario s{two_racks()};
  occupy(s, 7, 6);
  for (const int number : {1, 2, 3})
    s.at(number * 1s).submit(job(std::to_string(number)).gpus(number == 1 ? 2 : 8));

  s.run_until(3s);
  EXPECT_THAT(s["1"].nodes(), ElementsAre(7));
  EXPECT_THAT(s["2"].nodes(), ElementsAre(8));
  EXPECT_THAT(s["3"].nodes(), ElementsAre(5));
}

TEST(Topology, ARequiredLevelIsNeverBroken) {
  Scenario s{two_racks()};
  for (const int node : {1, 3, 5, 7}) occupy(s, node);
  s.at(1s).submit(job("gang").pods(2).gpus(8).within("nvlink"));

  s.run_until(72h);
  EXPECT_EQ(s.why("gang").reason, "there is room for 1 of its 2 pods of 8 GPUs in one nvlink");
}

class WaitingForABlock : public testing::Test {
 protected:
  // Nodes 2 and 4 are free, and node 1 is taken by a job with this limit and run time.
  void run(Duration limit, Duration runs) {
    occupy(s, 3);
    s.at(0s).tell(ForeignClaimed{ForeignId(9), {NodeId(3), {0}}, {}});
    s.at(0s).submit(job("blocker").gpus(8).time_limit(limit).runs(runs));
    s.at(1s).tell(ForeignReleased{ForeignId(9)});
    s.at(10s).submit(job("gang").pods(2).gpus(8));
    s.at(20s).submit(job("latecomer").gpus(8));
    s.run_until(10s);
    reason = s.why("gang").reason;
    s.run_until(1h);
  }

  Scenario s{cluster_of({nodes(2).in("nvlink", "d1"), nodes(2).in("nvlink", "d2")})};
  std::string reason;
};

TEST_F(WaitingForABlock, WaitsForATightBlockThatIsExpectedInTime) {
  run(100s, 100s);
  EXPECT_THAT(reason, HasSubstr("tighter block"));
  EXPECT_EQ(s["gang"].first_start(), 100s);
  EXPECT_THAT(s["gang"].nodes(), ElementsAre(1, 2));
}

TEST_F(WaitingForABlock, DoesNotWaitForOneThatIsNot) {
  run(10h, 100s);
  EXPECT_EQ(s["gang"].first_start(), 10s);
}

TEST_F(WaitingForABlock, GivesUpAfterTopologyWait) {
  run(100s, 10h);
  EXPECT_EQ(s["gang"].first_start(), 190s);
  EXPECT_THAT(s["gang"].nodes(), ElementsAre(2, 4));
}

TEST(Topology, InsideANodeGpusAreChosenByTheirLinks) {
  NodesSketch node = nodes(1);
  node.spec.gpu_links = {{0, 2}, {1, 3}, {4, 6}, {5, 7}, {0, 1, 2, 3}, {4, 5, 6, 7}};
  Scenario s{node};
  s.at(0s).submit(job("one").gpus(1));
  s.at(1s).submit(job("two").gpus(2));
  s.at(2s).submit(job("another").gpus(1));

  s.run_until(2s);
  EXPECT_EQ(s["one"].seats.at(0).devices, DeviceSet({0}));
  EXPECT_EQ(s["two"].seats.at(0).devices, DeviceSet({1, 3}));
  EXPECT_EQ(s["another"].seats.at(0).devices, DeviceSet({2}));
}

}  // namespace
}  // namespace quoin
