#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;

Reading using_io(int amount) { return {.level = kOneGpu, .uses = {{"io", whole_amount(amount)}}}; }

TEST(SharedResource, OfALevelIsCountedInEachDomain) {
  Cluster cluster = cluster_of({nodes(2).in("rack", "r1"), nodes(2).in("rack", "r2")});
  cluster.rules.shared_resources = {{"uplink", "rack", whole_amount(100)}};
  Scenario s{cluster};
  s.at(0s).submit(job("gang").pods(2).gpus(8).needs("uplink", 60));
  s.at(1s).submit(job("late").needs("uplink", 50));

  s.run_until(1s);
  EXPECT_THAT(s["gang"].nodes(), ElementsAre(1, 3));
  EXPECT_THAT(s.why("late").reason,
              testing::StartsWith(
                  "a pod needs 50 uplink, and no node that otherwise fits it has more than 40 uplink free"));
}

TEST(SharedResource, OfTheClusterCanBeTakenFromAVictimOnAnotherNode) {
  Cluster cluster = cluster_of({nodes(1).model("A"), nodes(1).model("B")});
  cluster.rules.shared_resources = {{"nfs", "", whole_amount(100)}};
  Scenario s{cluster, kLiveDriver};
  s.at(0s).submit(job("reader").models({"A"}).needs("nfs", 80).runs(100s));
  s.at(1s).submit(job("next").models({"B"}).needs("nfs", 80).preemptible());
  s.at(200s).submit(job("urgent").needs("nfs", 80).priority(1).models({"A"}));

  s.run_until(1h);
  EXPECT_EQ(s["next"].first_start(), 100s);
  EXPECT_EQ(s["urgent"].first_start(), 200s);
}

TEST(Appetite, AJobThatAsksForTooLittleIsSeenToStarveAndIsPlacedRightNextTime) {
  Scenario s{nodes(2).has("io", 100)};
  const JobSketch loader = job("loader").by("u1").runs(1h);
  s.at(0s).submit(loader);
  s.at(0s).submit(job("neighbour").runs(1h));
  s.at(10s).measure("loader", using_io(70));
  s.at(10s).measure("neighbour", using_io(70));
  s.run_until(10s);
  EXPECT_EQ(s.engine().usage(s["loader"].id).activity, Activity::starved);
  EXPECT_EQ(s.engine().usage(s["loader"].id).starved_by, "io");

  s.at(2h).restart();
  s.at(3h).submit(job("honest").needs("io", 70));
  s.at(3h + 1s).submit(loader);
  s.run_until(3h + 1s);
  EXPECT_NE(s["loader"].nodes(), s["honest"].nodes());
}

TEST(Appetite, NothingMoreIsPlacedInWhatARunningJobIsMeasuredToUse) {
  Scenario s{nodes(1).has("io", 100)};
  s.at(0s).submit(job("greedy").runs(1h));
  s.at(10s).measure("greedy", using_io(70));
  s.at(20s).submit(job("honest").needs("io", 70));

  s.run_until(2h);
  EXPECT_EQ(s["honest"].first_start(), 1h);
}

TEST(Appetite, AJobThatUsesMoreThanAnyNodeHasStillRunsAndHasItsNodeToItself) {
  Scenario s{nodes(1).has("io", 100)};
  s.at(0s).submit(job("greedy").runs(1h));
  s.at(10s).measure("greedy", using_io(500));
  s.at(2h).submit(job("greedy"));
  s.at(2h + 1s).submit(job("light").needs("io", 1));

  s.run_until(3h);
  EXPECT_EQ(s["greedy"].first_start(), 2h);
  EXPECT_EQ(s["light"].state, JobState::waiting);
}

TEST(RightSizing, NamesWhoAsksForTooMuchAndWhatThatHolds) {
  Scenario s{nodes(1).has("io", 100)};
  s.at(0s).submit(job("loader").by("u1").needs("io", 80).runs(2h));
  s.at(10s).measure("loader", using_io(20));

  s.run_until(3h);
  const std::vector<Oversized> oversized = s.engine().usage_findings(s.now()).oversized;
  ASSERT_EQ(oversized.size(), 1U);
  EXPECT_EQ(std::tie(oversized[0].user, oversized[0].name, oversized[0].resource),
            std::tuple("u1", "loader", "io"));
  EXPECT_EQ(oversized[0].unit_hours, 120);
}

}  // namespace
}  // namespace quoin
