#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;

TEST(Capacity, ANodeThatShrinksKeepsItsTenantsAndOffersNothing) {
  for (const bool restart : {false, true}) {
    Scenario s{nodes(1)};
    s.at(0s).submit(job("A").gpus(8).runs(500s));
    s.at(60s).tell(NodeReported{NodeId(0), {.name = "node1", .gpus = 6}});
    s.at(70s).tell(NodeReported{NodeId(0), {.name = "node1", .gpus = 6, .labels = {{"team", "vision"}}}});
    if (restart) s.at(75s).restart();
    s.at(80s).submit(job("B").gpus(6));

    s.run_until(1h);
    EXPECT_EQ(s["A"].ended, 500s);
    EXPECT_EQ(s["B"].first_start(), 500s);
  }
}

TEST(Capacity, EachPlacementSeesThoseMadeEarlierInThePass) {
  Scenario s{nodes(3)};
  s.at(0s).submit(job("gang").in("a").pods(3).gpus(8));
  s.at(0s).submit(job("single").in("b").gpus(8));

  s.run_until(1h);
  EXPECT_NE(s["gang"].state, s["single"].state);
}

TEST(Capacity, CpusMemoryNeedsAndPortsEachHoldAJobBack) {
  const std::vector<JobSketch> hogs = {job("").cpus(40), job("").memory(gibibytes(300)),
                                       job("").needs("io", 60), job("").exclusive("port 80")};
  for (JobSketch hog : hogs) {
    Scenario s{nodes(1).cpus(64).memory(gibibytes(512)).has("io", 100)};
    for (const char* name : {"first", "second"}) {
      hog.request.name = name;
      s.at(0s).submit(hog.runs(100s));
    }
    s.run_until(1h);
    EXPECT_EQ(s["second"].first_start(), 100s);
  }
}

TEST(Capacity, LiveAPodThatStatesNoCpusTakesItsShareOfTheNodes) {
  Scenario s{cluster_of({nodes(1).cpus(64)}), kLiveDriver};
  s.at(0s).submit(job("half").gpus(4));
  s.at(1s).submit(job("greedy").cpus(33));

  s.run_until(1s);
  EXPECT_THAT(s.why("greedy").reason,
              testing::StartsWith("a pod needs 33 cpus, and no node has more than 32 cpus free"));
}

TEST(Capacity, AForeignClaimIsAcceptedEvenIfItOverbooksAndItsDevicesAreUnknown) {
  Scenario s{nodes(1)};
  s.at(0s).submit(job("ours").gpus(4).runs(100s));
  s.at(10s).tell(ForeignClaimed{ForeignId(1), {NodeId(0), {}}, {.gpus = whole_gpus(6)}});
  s.at(20s).submit(job("two").gpus(2));
  s.at(20s).submit(job("three").gpus(3));
  s.at(200s).tell(ForeignReleased{ForeignId(1)});

  s.run_until(20s);
  EXPECT_EQ(s.engine().nodes().front().gpus_held, whole_gpus(10));
  s.run_until(1h);
  EXPECT_THAT(s["two"].starts, ElementsAre(100s));
  EXPECT_THAT(s["three"].starts, ElementsAre(200s));
}

TEST(NeverFits, BlocksNothingAndIsJudgedAgainWhenNodesChange) {
  Scenario s{cluster_of({nodes(1)}, "fifo")};
  s.at(0s).submit(job("huge").pods(2).gpus(8));
  s.at(1s).submit(job("small").runs(10s));
  s.at(100s).tell(NodeReported{NodeId(1), {.name = "node2", .gpus = 8}});

  s.run_until(50s);
  EXPECT_TRUE(s.why("huge").never_fits());
  s.run_until(1h);
  EXPECT_EQ(s["small"].first_start(), 1s);
  EXPECT_EQ(s["huge"].first_start(), 100s);
}

TEST(NeverFits, SaysWhatIsLacking) {
  Scenario s{cluster_of({nodes(2).model("H100").cpus(32).gpu_memory(gibibytes(80)).in("rack", "r1"),
                         nodes(1).gpus(2).model("T4").cpus(96).gpu_memory(gibibytes(16)).in("rack", "r2")}),
             kLiveDriver};
  const std::vector<std::pair<JobSketch, std::string>> cases = {
      {job("").gpus(16), "a pod needs 16 GPUs, and no node has more than 8 GPUs"},
      {job("").gpus(4).cpus(64),
       "a pod needs 64 cpus, and no node that otherwise fits it has more than 32 cpus"},
      {job("").gpu_memory(gibibytes(96)),
       "a pod needs 96Gi on each GPU, and no node has more than 80Gi on each GPU"},
      {job("").models({"A100"}), "it asks for A100, and the cluster has H100, T4"},
      {job("").pods(3).gpus(8), "even empty, the cluster has room for 2 of its 3 pods of 8 GPUs"},
      {job("").pods(17), "even empty, the cluster has room for 16 of its 17 pods of 1 GPU on one GPU model"},
      {job("").within("pod"), "it must stay in one 'pod', and the cluster has no such level"},
      {job("").needs("io", 1), "it needs 'io', which no node has"},
  };
  for (const auto& [sketch, reason] : cases) EXPECT_EQ(s.why_never(sketch), reason);
  EXPECT_EQ(s.why_never(job("").pods(2).gpus(8).within("rack")), std::nullopt);
}

TEST(NeverFits, ADrainedNodeStillCounts) {
  Scenario s{nodes(1)};
  s.at(0s).set_node(1, NodeState::drained);
  s.at(1s).submit(job("A"));
  s.at(100s).set_node(1, NodeState::ready);

  s.run_until(1s);
  EXPECT_EQ(s.why("A").reason, "it would fit, but node1 is drained");
  s.run_until(1h);
  EXPECT_EQ(s["A"].first_start(), 100s);
}

}  // namespace
}  // namespace quoin
