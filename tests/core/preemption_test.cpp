#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::Pair;

JobSketch urgent(int pods, int gpus) { return job("urgent").priority(10).pods(pods).gpus(gpus); }
JobSketch low(const std::string& name) { return job(name).preemptible(); }

// Fills the nodes in order, since the placer would otherwise choose.
JobSketch on(const std::string& host, JobSketch sketch) {
  sketch.request.node_selector = {{"host", host}};
  return sketch;
}
Cluster two_hosts() { return cluster_of({nodes(1).in("host", "1"), nodes(1).in("host", "2")}); }

TEST(Preemption, EvictsOneWholeGangAndLeavesNoHalf) {
  Scenario s{nodes(2)};
  s.at(0s).submit(low("gang").pods(2).gpus(4).exclusive("port"));
  s.at(0s).submit(low("other").pods(2).gpus(4).exclusive("another port"));
  s.at(600s).submit(urgent(1, 4));

  s.run_until(1h);
  EXPECT_THAT(s["gang"].nodes(), ElementsAre(1, 2));
  EXPECT_EQ(s.evictions(), 1);
  EXPECT_EQ(s["gang"].pods_running + s["other"].pods_running, 2);
  EXPECT_EQ(s["gang"].pods_running * s["other"].pods_running, 0);
  EXPECT_EQ(s["urgent"].first_start(), 600s);
}

TEST(Preemption, EvictsNobodyIfTheVictimsAddUpOnlyAcrossNodes) {
  Scenario s{two_hosts()};
  for (const std::string host : {"1", "2"}) {
    s.at(0s).submit(on(host, job("pinned" + host).gpus(4).pinned()));
    s.at(0s).submit(on(host, low("low" + host).gpus(4)));
  }
  s.at(600s).submit(urgent(1, 8));

  s.run_until(24h);
  EXPECT_EQ(s.evictions(), 0);
}

TEST(Preemption, HoldsFreedNodesAgainstANewcomerUntilTheWinnerStartsOrIsCancelled) {
  for (const bool cancelled : {false, true}) {
    Scenario s{nodes(2)};
    s.at(0s).submit(low("quick").gpus(8).exits_within(5s));
    s.at(0s).submit(low("slow").gpus(8).exits_within(30s));
    s.at(600s).submit(urgent(2, 8).runs(100s));
    s.at(615s).submit(job("newcomer").in("empty").priority(5).runs(1s));
    if (cancelled) s.at(620s).cancel("urgent");

    s.run_until(616s);
    EXPECT_EQ(s.why("newcomer").reason, "the free GPUs are held for job 3");
    s.run_until(1h);
    EXPECT_EQ(s["urgent"].first_start(), cancelled ? std::nullopt : std::optional(630s));
    EXPECT_EQ(s["newcomer"].first_start(), cancelled ? 620s : 730s);
  }
}

TEST(Preemption, ChoosesTheVictimThatLosesTheLeastWork) {
  Scenario s{nodes(3)};
  s.at(0s).submit(low("old").gpus(8));
  s.at(0s).submit(job("saves").gpus(8).checkpoints_every(30min));
  s.at(5h).submit(low("young").gpus(8));
  s.at(6h).submit(urgent(1, 8));
  s.at(7h).submit(job("second").priority(10).gpus(8));

  s.run_until(8h);
  EXPECT_THAT(s["saves"].stops, ElementsAre(Pair(6h, StopCause::preempted)));
  EXPECT_THAT(s["young"].stops, ElementsAre(Pair(7h, StopCause::preempted)));
  EXPECT_EQ(s["old"].evictions(), 0);
}

TEST(Preemption, WeighsTheWholeBlockAndNotEachVictimAlone) {
  Scenario s{two_hosts()};
  s.at(0s).submit(on("1", low("old").gpus(1)));
  s.at(50min).submit(7, on("1", low("young").gpus(1)));
  s.at(52min).submit(on("2", low("whole").gpus(8)));
  s.at(1h).submit(urgent(1, 8));

  s.run_until(1h);
  EXPECT_EQ(s["whole"].evictions(), 1);
  EXPECT_EQ(s.evictions(), 1);
}

TEST(Preemption, TakesTheLowestPriorityFirstAndNoMoreThanItNeeds) {
  Scenario s{nodes(1)};
  s.at(0s).submit(3, low("low").gpus(2));
  s.at(59min).submit(low("middle").gpus(2).priority(5));
  s.at(1h).submit(urgent(1, 3));

  s.run_until(2h);
  EXPECT_EQ(s.evictions("low"), 2);
  EXPECT_EQ(s["middle"].evictions(), 0);
}

TEST(Preemption, FreesLittleMoreThanIsNeeded) {
  Scenario s{nodes(5)};
  s.at(0s).submit(8, job("small").checkpoints_every(100h));
  s.at(5h).submit(job("gang").pods(4).gpus(8).checkpoints_every(1h));
  s.at(6h).submit(urgent(1, 2));

  s.run_until(7h);

  EXPECT_EQ(s.evictions("small"), 2);
  EXPECT_EQ(s["gang"].evictions(), 0);
}

TEST(Preemption, PrefersToLeaveTheVictimsQueueAtItsGuarantee) {
  for (const int priority : {0, 5}) {
    Scenario s{cluster_of(nodes(2), {{.name = "a", .guarantee = whole_gpus(6)},
                                     {.name = "b"},
                                     {.name = "c", .guarantee = whole_gpus(8)}})};
    s.at(0s).submit(job("dear").in("b").gpus(8).priority(priority));
    s.at(9h).submit(job("cheap").in("a").gpus(8).checkpoints_every(1h));
    s.at(10h).submit(job("owner").in("c").gpus(8));

    s.run_until(11h);

    EXPECT_EQ(s["dear"].evictions(), 1);
    EXPECT_EQ(s["cheap"].evictions(), 0);
  }
}

TEST(Preemption, FindsTheOneVictimOfTheLowestPriorityInALargeCluster) {
  Scenario s{nodes(200).gpus(1)};
  s.at(0s).submit(199, low("middle").priority(5));
  s.at(1s).submit(low("lowest"));
  s.at(1h).submit(3, urgent(1, 1));

  s.run_until(2h);

  EXPECT_EQ(s["lowest"].evictions(), 1);
  EXPECT_EQ(s.evictions("middle"), 2);
  EXPECT_EQ(s.running("urgent"), 3);
}

TEST(Preemption, ClearsOneDomainForAGang) {
  Scenario s{cluster_of({nodes(2).in("nvlink", "d1"), nodes(2).in("nvlink", "d2")})};
  for (const int minute : {0, 30, 1, 31})
    s.at(0s + minute * 1min).submit(low(std::to_string(minute)).gpus(8));
  s.at(1h).submit(urgent(2, 8));

  s.run_until(1h);
  EXPECT_THAT(s["urgent"].nodes(), ElementsAre(3, 4));
}

TEST(Preemption, ClearsATightBlockForAGangThatCouldStartLooselyOnlyIfThatIsCheap) {
  for (const bool victims_save : {true, false}) {
    Scenario s{cluster_of({nodes(2).in("nvlink", "d1"), nodes(2).in("nvlink", "d2")})};
    for (const int number : {1, 2, 3, 4}) {
      JobSketch filler = low(std::to_string(number)).gpus(8).runs(number % 2 == 0 ? 1h : kForever);
      s.at(number * 1s).submit(victims_save ? filler.checkpoints_every(10min) : filler);
    }
    s.at(2h).submit(urgent(2, 8).time_limit(4h).estimate(4h));

    s.run_until(2h + 5min);
    EXPECT_EQ(s["urgent"].nodes(), victims_save ? std::vector({3, 4}) : std::vector({2, 4}));
  }
}

TEST(Preemption, AGangThatHadToStartLooselyMovesToATightBlockLater) {
  Scenario s{cluster_of({nodes(2).in("nvlink", "d1"), nodes(2).in("nvlink", "d2")})};
  const std::array<Duration, 4> runs = {2h, 1min, kForever, 1min};
  for (const int number : {0, 1, 2, 3})
    s.at(number * 1s).submit(job(std::to_string(number)).gpus(8).runs(runs[number]).time_limit(900h));
  s.at(1h).submit(job("gang").pods(2).gpus(8).checkpoints_every(10min).estimate(100h));

  s.run_until(1h + 5min);
  EXPECT_THAT(s["gang"].nodes(), ElementsAre(2, 4));
  s.run_until(3h);
  EXPECT_THAT(s["gang"].nodes(), ElementsAre(1, 2));
  EXPECT_EQ(s.evictions(), 1);
}

TEST(Preemption, KeepsJobsThatCannotBeEvictedTogether) {
  Scenario s{two_hosts()};
  s.at(0s).submit(on("2", job("pinned").pinned()));
  s.at(0s).submit(7, on("2", job("older").checkpoints_every(1h)));
  s.at(20min).submit(8, on("1", job("younger").checkpoints_every(1h)));
  s.at(30min).submit(urgent(1, 1).pinned());

  s.run_until(1h);
  EXPECT_THAT(s["urgent"].nodes(), ElementsAre(2));
}

TEST(Preemption, TheVictimResumesWhenThereIsRoomAgain) {
  Scenario s{nodes(1)};
  s.at(0s).submit(low("victim").gpus(8).exits_within(1h).grace(20s));
  s.at(100s).submit(urgent(1, 8).runs(50s));

  s.run_until(1h);
  EXPECT_THAT(s["victim"].starts, ElementsAre(0s, 170s));
}

TEST(Preemption, ARefusedEvictionEndsThePlanAndAnotherVictimIsFound) {
  Scenario s{nodes(2)};
  s.at(0s).submit(low("old").gpus(8));
  s.at(50s).submit(low("protected").gpus(8).refuses_stops(100));
  s.at(100s).submit(urgent(1, 8));

  s.run_until(1h);
  EXPECT_THAT(s["protected"].starts, ElementsAre(50s));
  EXPECT_EQ(s["protected"].evictions(), 1);
  EXPECT_THAT(s["urgent"].nodes(), ElementsAre(1));
}

TEST(Preemption, ANominationEndsInBoundedTimeIfAVictimNeverExits) {
  Scenario s{nodes(1)};
  s.at(0s).submit(low("quick").gpus(4).exits_within(5s));
  s.at(0s).submit(low("stuck").gpus(4).grace(180s).never_exits());
  s.at(600s).submit(urgent(1, 8));
  s.at(601s).submit(job("peer").priority(11));

  s.run_until(1h);
  EXPECT_EQ(s["peer"].first_start(), 840s);
  EXPECT_EQ(s["stuck"].evictions(), 1);
}

}  // namespace
}  // namespace quoin
