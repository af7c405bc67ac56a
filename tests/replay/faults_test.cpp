#include <fmt/core.h>
#include <gmock/gmock.h>

#include "replay/checked_replay.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

namespace quoin {
namespace {

Replayed with_faults(const std::string& jobs, const std::string& faults, const std::string& policy = "fifo",
                     int node_count = 1) {
  const Cluster cluster = cluster_of({nodes(node_count).gpus(1)}, policy);
  return checked_replay(trace_of("submit,duration,checkpoint\n" + jobs), cluster, {},
                        faults_of(faults, cluster));
}

// Each attempt as "start-end:kept", in seconds.
std::string story_of(const Replayed& replayed, std::size_t job) {
  std::string story;
  for (const sim::AttemptRecord& attempt : replayed.attempts_of(job)) {
    story += fmt::format("{}{:g}-{:g}:{:g}", story.empty() ? "" : " ", in_seconds(attempt.pods.at(0).start),
                         in_seconds(attempt.end), in_seconds(attempt.kept));
  }
  return story;
}

TEST(Faults, ANodeThatGoesDownFailsItsJobsAndReturnsAfterItsRepair) {
  const Replayed replayed = with_faults("0,1000,100\n", "250,node1,,down,,500\n");

  EXPECT_EQ(story_of(replayed, 0), "0-250:200 750-1550:800");
  EXPECT_EQ(replayed.figures.failures, 1);
  EXPECT_EQ(replayed.figures.account[sim::GpuUse::lost_to_faults], 550);
}

TEST(Faults, AJobEndsBeforeAFaultAtTheSameInstantStrikes) {
  EXPECT_EQ(story_of(with_faults("0,250,\n", "250,node1,,down,,500\n"), 0), "0-250:250");
}

TEST(Faults, OneFromBeforeTheFirstSubmitKeepsItsOwnTimes) {
  EXPECT_EQ(story_of(with_faults("400,10,\n", "0,node1,0,slow:0.5,100,500\n"), 0), "600-610:10");
}

TEST(Faults, AnXidKillsEveryJobOnItsGpuUntilAPersonNotices) {
  EXPECT_EQ(story_of(with_faults("0,1000,100\n", "250,node1,0,xid:79,150,100\n"), 0),
            "0-250:200 250-310:0 310-370:0 370-400:0 500-1300:800");
}

TEST(Faults, AGateOnTheNodeStartsTheRepairWithoutWaitingForAPerson) {
  const Replayed replayed = with_faults("0,1000,100\n", "250,node1,0,xid:79,90000,100\n", "quoin", 8);

  ASSERT_EQ(replayed.history.gates.size(), 1U);
  EXPECT_EQ(replayed.history.gates[0].since, Time(250s));
  EXPECT_EQ(replayed.figures.failures, 1);
  EXPECT_LT(replayed.figures.account[sim::GpuUse::lost_to_faults], 50 + 100 + 16 * 30);
}

TEST(Faults, ASlowGpuSlowsItsJobWhichSavesWhenTheNodeIsTakenOut) {
  const Replayed replayed = with_faults("0,1000,700\n", "100,node1,0,slow:0.5,400,100\n");

  EXPECT_EQ(story_of(replayed, 0), "0-500:300 600-1300:700");
  EXPECT_EQ(replayed.figures.evictions, 1);
  EXPECT_EQ(replayed.figures.account[sim::GpuUse::slowed], 200);
}

TEST(Faults, ASilentOneVoidsFinishedWorkAndRollsBackTheRest) {
  const Replayed replayed = with_faults("0,300,100\n0,1000,100\n", "250,node1,0,silent:0,400,50\n");

  EXPECT_EQ(story_of(replayed, 0), "0-300:0");
  EXPECT_EQ(story_of(replayed, 1), "300-650:0 700-1700:1000");
  EXPECT_EQ(replayed.figures.jobs.finished, 2);
}

TEST(Faults, ASilentOneFailsAJobThatHasSinceMovedElsewhere) {
  const Trace trace = trace_of("submit,duration,checkpoint,priority\n0,1000,100,0\n0,400,,9\n300,200,,9\n");
  Cluster cluster = cluster_of({nodes(2).gpus(1)});
  cluster.rules.settings.health = false;
  const NodeId first = checked_replay(trace, cluster).attempts_of(0).at(0).pods.at(0).seat.node;
  const std::string fault = "250," + cluster.nodes[first.value()].name + ",0,silent:0,400,5000\n";

  EXPECT_EQ(story_of(checked_replay(trace, cluster, {}, faults_of(fault, cluster)), 0),
            "0-300:200 400-650:0 650-1450:800");
}

TEST(Faults, ProbesFindSlowAndSilentGpusLongBeforeAPersonWould) {
  for (const auto& [fault, cause] :
       {std::pair("slow:0.5", GateCause::slow), {"silent:1", GateCause::wrong_answers}}) {
    const Replayed replayed =
        with_faults("0,10,\n3d,10,\n", fmt::format("100,node3,0,{},30d,100\n", fault), "quoin", 8);

    ASSERT_FALSE(replayed.history.gates.empty());
    EXPECT_EQ(replayed.history.gates[0].node, NodeId(2));
    EXPECT_EQ(replayed.history.gates[0].cause, cause);
  }
}

TEST(FaultsFile, NamesTheLineAndTheCauseOfAMistake) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"0,node9,0,down,0,1", "node: the cluster has no node 'node9'"},
      {"0,node1,8,xid:79,0,1", "gpu: "},
      {"0,node1,0,slow,0,1", "fault: 'slow' is not down, xid:N"},
      {"0,node1,0,slow:0,0,1", "slow: "},
      {"0,node1,0,silent:2,0,1", "silent: "},
      {"0,node1,0,xid:79,,1", "noticed: "},
      {"0,node1,0,down,0,-1", "repair: "}};
  for (const auto& mistake : cases) {
    EXPECT_THAT(input_error_of([&] { faults_of(mistake.first, cluster_of({nodes(1)})); }),
                testing::HasSubstr("faults.csv:2: " + mistake.second));
  }
}

}  // namespace
}  // namespace quoin
