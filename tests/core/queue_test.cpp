#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

QueueSpec queue(const std::string& name, int guarantee = 0, const std::string& parent = "") {
  return {.name = name, .parent = parent, .guarantee = whole_gpus(guarantee)};
}

TEST(TakeBack, WaitsUntilTheWholeGangCanBePlaced) {
  Scenario s{cluster_of(nodes(3), {queue("owner", 24), queue("pins", 8), queue("borrowers")})};
  s.at(0s).submit(job("pinned").in("pins").gpus(8).pinned().runs(2000s));
  s.at(0s).submit(2, job("borrower").in("borrowers").gpus(8));
  s.at(600s).submit(job("gang").in("owner").pods(3).gpus(8));

  s.run_until(1999s);
  EXPECT_EQ(s.evictions(), 0);
  s.run_until(1h);
  EXPECT_EQ(s.evictions("borrower"), 2);
  EXPECT_EQ(s["gang"].first_start(), 2000s);
}

TEST(TakeBack, HoldsFreedGpusUntilTheSlowestVictimExits) {
  Cluster cluster = cluster_of(nodes(1), {queue("owner", 8), queue("borrowers")});
  cluster.rules.settings.grace = 180s;
  Scenario s{cluster};
  s.at(0s).submit(job("V1").in("borrowers").gpus(4).priority(99).exits_within(5s));
  s.at(0s).submit(job("V2").in("borrowers").gpus(4).priority(99).exits_within(120s));
  s.at(600s).submit(job("owner").in("owner").gpus(8));
  s.at(660s).restart();

  s.run_until(1h);
  EXPECT_EQ(s["owner"].first_start(), 720s);
  EXPECT_THAT(s["V1"].starts, ElementsAre(0s));
  EXPECT_EQ(s.evictions(), 2);
}

TEST(TakeBack, SettlesWhenNoSplitGivesEachQueueItsGuarantee) {
  Scenario s{cluster_of(nodes(1).gpus(11), {queue("a", 5), queue("b", 5)})};
  s.at(0s).submit(5, job("a").in("a").gpus(2).preemptible());
  s.at(600s).submit(5, job("b").in("b").gpus(2).preemptible());

  s.run_until(72h);
  EXPECT_EQ(s.evictions(), 2);
  EXPECT_EQ(s.running("a"), 3);
  EXPECT_EQ(s.running("b"), 2);
}

TEST(TakeBack, EvictionAndAdmissionAgreeOnWhoComesFirst) {
  Scenario s{cluster_of(nodes(1).gpus(6), {queue("a", 3), queue("b", 3), queue("c")})};
  s.at(0s).submit(job("large").in("a").gpus(5).priority(9).preemptible());
  s.at(0s).submit(job("low").in("c").preemptible());
  s.at(600s).submit(job("newcomer").in("a").priority(9).preemptible());

  s.run_until(72h);
  EXPECT_EQ(s.evictions(), 1);
  EXPECT_THAT(s["low"].starts, ElementsAre(0s));
  EXPECT_EQ(s["newcomer"].first_start(), 600s);
}

TEST(Guarantee, OutranksPriority) {
  Scenario s{cluster_of(nodes(1), {queue("a", 8), queue("b")})};
  s.at(0s).submit(job("entitled").in("a").gpus(8).preemptible());
  s.at(1s).submit(job("urgent").in("b").gpus(8).priority(99));

  s.run_until(1h);
  EXPECT_EQ(s.evictions(), 0);
}

TEST(Guarantee, OfAParentCoversItsChildrenAgainstOutsidersButNotAgainstEachOther) {
  Scenario s{cluster_of(
      nodes(1), {queue("lab", 8), queue("vision", 4, "lab"), queue("speech", 4, "lab"), queue("guests", 4)})};
  s.at(0s).submit(2, job("vision").in("vision").gpus(4));
  s.at(100s).submit(job("guest").in("guests").gpus(4));
  s.at(200s).submit(job("speech").in("speech").gpus(4));

  s.run_until(1h);
  EXPECT_EQ(s["guest"].state, JobState::waiting);
  EXPECT_EQ(s["speech"].first_start(), 200s);
}

TEST(Guarantee, ThatAParentHasNotHandedDownCoversItsOwnJobs) {
  Scenario s{cluster_of(nodes(2), {queue("lab", 8), queue("vision", 4, "lab"), queue("guests")})};
  s.at(0s).submit(3, job("guest").in("guests").gpus(4));
  s.at(1h).submit(job("own").in("lab").gpus(4));
  s.at(1h + 1s).submit(job("vision").in("vision").gpus(4));

  s.run_until(2h);
  EXPECT_EQ(s.evictions("guest"), 1);
  EXPECT_EQ(s["own"].evictions(), 0);
  EXPECT_THAT(s.why_never(job("").in("lab").gpus(8).pinned()), Optional(HasSubstr("cannot borrow")));
}

TEST(Guarantee, DoesNotLetAJobPassAHigherPriorityOfItsOwnQueue) {
  Scenario s{cluster_of(nodes(1), {queue("a", 4)})};
  s.at(0s).submit(job("low").in("a").gpus(4));
  s.at(0s).submit(job("high").in("a").gpus(8).priority(1));

  s.run_until(1h);
  EXPECT_THAT(s["high"].starts, ElementsAre(0s));
}

TEST(TakeBack, TakesALargeBorrowerThatASmallOneWouldHaveShielded) {
  Scenario s{cluster_of(nodes(1).gpus(5), {queue("a", 4), queue("b", 4)})};
  s.at(0s).submit(job("large").in("a").gpus(4));
  s.at(500s).submit(job("small").in("a"));
  s.at(600s).submit(job("owner").in("b").gpus(4));

  s.run_until(1h);
  EXPECT_EQ(s["owner"].first_start(), 600s);
  EXPECT_EQ(s["small"].evictions(), 0);
}

TEST(TakeBack, IsNotUndoneByTheVictimReservingTheWinnersCpus) {
  Scenario s{cluster_of(nodes(1).cpus(16), {queue("a", 2), queue("b")})};
  s.at(0s).submit(job("victim").in("b").cpus(6).priority(5).exits_within(30s));
  s.at(0s).submit(job("pinned").in("b").cpus(6).gpus(0).pinned());
  s.at(600s).submit(job("winner").in("a").gpus(2).cpus(6));

  s.run_until(2h);
  EXPECT_EQ(s["winner"].first_start(), 630s);
  EXPECT_EQ(s.evictions(), 1);
}

TEST(Guarantee, BoundsJobsThatCannotBeEvicted) {
  Scenario s{cluster_of(nodes(1), {queue("a", 4)})};
  s.at(0s).submit(2, job("pinned").in("a").gpus(3).pinned());

  s.run_until(1h);
  EXPECT_THAT(s.why("pinned2").reason, HasSubstr("cannot borrow"));
  EXPECT_THAT(s.why_never(job("").in("a").gpus(5).pinned()), Optional(HasSubstr("cannot borrow")));
}

TEST(Limit, HoldsJobsBackUnlessTheyCanEvictWithinTheQueue) {
  Scenario s{cluster_of(nodes(2), {{.name = "a", .limit = whole_gpus(6), .gpus_per_user = whole_gpus(4)}})};
  s.at(0s).submit(3, job("first").in("a").by("u1").gpus(2).preemptible());
  s.at(1s).submit(2, job("second").in("a").by("u2").gpus(2));
  s.run_until(2s);
  EXPECT_EQ(s.why("first3").reason, "it needs 2 GPUs, and user 'u1' in queue 'a' holds 4 of 4 allowed");
  EXPECT_EQ(s.why("second2").reason, "it needs 2 GPUs, and queue 'a' holds 6 of 6 allowed");

  s.at(10s).submit(job("urgent").in("a").by("u3").gpus(2).priority(1));
  s.run_until(1h);
  EXPECT_EQ(s.evictions("first"), 1);
  EXPECT_EQ(s["urgent"].first_start(), 10s);
}

TEST(Budget, StopsNewJobsUntilOldUseSlidesOutOfTheWindow) {
  Scenario s{cluster_of(nodes(1), {{.name = "a", .budget = 10}})};
  s.at(0s).submit(job("spender").in("a").gpus(8).runs(2h));
  s.at(3h).submit(job("next").in("a"));

  s.run_until(4h);
  EXPECT_THAT(s.why("next").reason, HasSubstr("budget of 10 GPU-hours"));
  s.run_until(30 * 24h);
  EXPECT_EQ(s["next"].first_start(), 7 * 24h + 6h);
}

TEST(MinimumRunTime, DelaysAnEviction) {
  Scenario s{cluster_of(nodes(1), {{.name = "a", .min_run_time = 1h}})};
  s.at(0s).submit(job("victim").in("a").gpus(8).preemptible());
  s.at(10s).submit(job("urgent").in("a").gpus(8).priority(1));

  s.run_until(2h);
  EXPECT_EQ(s["urgent"].first_start(), 1h);
}

TEST(FairShare, DividesABacklogByWeightBetweenQueuesAndEvenlyBetweenUsers) {
  Cluster cluster = cluster_of(nodes(1), {{.name = "heavy", .weight = 3}, {.name = "light"}});
  cluster.rules.settings.health = false;  // Probes would take some of the hours.
  Scenario s{cluster};
  s.at(0s).submit(120, job("a").in("heavy").by("u1").gpus(2).runs(1h));
  s.at(0s).submit(80, job("b").in("heavy").by("u2").gpus(2).runs(1h));
  s.at(0s).submit(80, job("c").in("light").by("u3").gpus(2).runs(1h));
  s.at(20h).restart();

  s.run_until(40h);
  const std::vector<QueueSummary> queues = s.engine().queues(s.now());
  EXPECT_NEAR(queues[0].hours_received, 240, 4);
  EXPECT_NEAR(queues[1].hours_received, 80, 4);
  EXPECT_DOUBLE_EQ(queues[1].hours_owed, 80);
  EXPECT_EQ(s["b58"].state, JobState::finished);
  EXPECT_EQ(s["b64"].state, JobState::waiting);
}

TEST(Queue, RefusesWhatItsRulesWouldNeverTake) {
  const QueueSpec lab{
      .name = "lab", .limit = whole_gpus(8), .members = {"u1"}, .max_time_limit = 1h, .max_priority = 5};
  Scenario s{cluster_of(nodes(2), {lab, {.name = "small", .parent = "lab", .nodes = {"node2"}}})};
  const auto member = [] { return job("member").in("small").by("u1"); };
  const std::vector<std::pair<JobSketch, std::string>> cases = {
      {member().in("labs"), "there is no queue 'labs'; the queues are lab, small"},
      {member().by("u2"), "user 'u2' is not a member of queue 'small'"},
      {member().priority(6), "its priority is 6, and queue 'small' allows at most 5"},
      {member().time_limit(2h), "its time limit is 2h, and queue 'small' allows at most 1h"},
      {member().pods(9), "it needs 9 GPUs, and queue 'lab' is limited to 8"},
  };
  for (const auto& [sketch, reason] : cases) EXPECT_EQ(s.why_never(sketch), reason);

  s.at(0s).submit(member());
  s.run_until(0s);
  EXPECT_THAT(s["member"].nodes(), ElementsAre(2));
}

TEST(Queue, GivesItsTimeLimitToALiveJobThatStatesNone) {
  Scenario s{cluster_of(nodes(1), {{.name = "default", .max_time_limit = 1h}}), kLiveDriver};
  s.at(0s).submit(job("endless"));

  s.run_until(2h);
  EXPECT_EQ(s["endless"].ended, 1h);
}

}  // namespace
}  // namespace quoin
