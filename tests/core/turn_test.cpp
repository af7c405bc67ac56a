#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::Pair;

// The scheduler is told how long jobs run, so that the tests need not teach it.
Cluster taking_turns(int count, const std::vector<QueueSpec>& queues = {}) {
  Cluster cluster = cluster_of({nodes(count)}, "oracle");
  cluster.rules.queues = queues;
  cluster.rules.settings.time_slice = 30min;
  cluster.rules.settings.health = false;
  return cluster;
}

JobSketch lasting(const std::string& name, Duration span) {
  return job(name).gpus(8).estimate(span).runs(span);
}
JobSketch saving(const std::string& name, Duration span) {
  return lasting(name, span).checkpoints_every(10min);
}

TEST(Turns, ALongJobYieldsToAShortOneOnceItHasHadItsSlice) {
  Scenario s{taking_turns(1)};
  s.at(0s).submit(saving("long", 100h).exits_within(20s));
  s.at(5min).submit(lasting("short", 10min));
  s.at(20min).restart();

  s.run_until(31min);
  EXPECT_THAT(s.why("long").reason,
              testing::StartsWith("it was evicted after its time slice, to give job 2 a turn"));

  s.run_until(2h);
  EXPECT_THAT(s["long"].stops, ElementsAre(Pair(30min, StopCause::time_slice)));
  EXPECT_THAT(s["long"].starts, ElementsAre(0s, 40min + 20s));
}

TEST(Turns, AreTakenOnlyFromJobsThatCheckpointAndOnlyWhereAllowed) {
  const std::vector<std::function<void(Settings&, JobSketch&, JobSketch&)>> obstacles = {
      [](Settings& settings, JobSketch&, JobSketch&) { settings.time_slice.reset(); },
      [](Settings& settings, JobSketch&, JobSketch&) { settings.preemption = false; },
      [](Settings&, JobSketch& running, JobSketch&) { running.preemptible().request.checkpoint.reset(); },
      [](Settings&, JobSketch& running, JobSketch&) { running.pinned(); },
      [](Settings&, JobSketch& running, JobSketch&) { running.no_requeue(); },
      [](Settings&, JobSketch& running, JobSketch&) { running.priority(1); },
      [](Settings&, JobSketch&, JobSketch& waiting) { waiting.evicts_nobody(); },
  };
  for (const auto& obstacle : obstacles) {
    Cluster cluster = taking_turns(1);
    JobSketch running = saving("long", 100h);
    JobSketch waiting = lasting("short", 10min);
    obstacle(cluster.rules.settings, running, waiting);
    Scenario s{cluster};
    s.at(0s).submit(running);
    s.at(1h).submit(waiting);

    s.run_until(3h);

    EXPECT_EQ(s.evictions(), 0) << "obstacle " << &obstacle - obstacles.data();
  }
}

TEST(Turns, NeverTakeAGuaranteeOrAMinimumRunTime) {
  for (const QueueSpec& owner :
       {QueueSpec{.name = "a", .guarantee = whole_gpus(4)}, {.name = "a", .min_run_time = 5h}}) {
    Scenario s{taking_turns(1, {owner, {.name = "b"}})};
    s.at(0s).submit(saving("long", 100h).in("a"));
    s.at(1h).submit(lasting("short", 10min).in("b"));

    s.run_until(4h);

    EXPECT_EQ(s.evictions(), 0);
  }
}

TEST(Turns, AreTakenUnderAQueuesLimitToo) {
  Scenario s{taking_turns(2, {{.name = "default", .limit = whole_gpus(8)}})};
  s.at(0s).submit(saving("long", 100h));
  s.at(1h).submit(lasting("short", 10min));

  s.run_until(2h);

  EXPECT_EQ(s["short"].first_start(), 1h);
}

TEST(Turns, AreNotTakenWhereRoomIsAboutToComeAnyway) {
  Scenario s{taking_turns(2)};
  s.at(0s).submit(saving("long", 100h));
  s.at(0s).submit(lasting("ending", 61min));
  s.at(1h).submit(lasting("short", 10min));

  s.run_until(2h);

  EXPECT_EQ(s.evictions(), 0);
  EXPECT_EQ(s["short"].first_start(), 61min);
}

TEST(Turns, AGangGetsItsBlockWithoutDraining) {
  Scenario s{taking_turns(2)};
  s.at(0s).submit(15, saving("small", 200h).gpus(1));
  s.at(1h).submit(saving("gang", 2h).pods(2));

  s.run_until(4h);

  EXPECT_THAT(s["gang"].starts, ElementsAre(1h));
  EXPECT_EQ(s.running("small"), 15);
}

TEST(Turns, LastPastACheckpointForAJobThatCannotSaveInTime) {
  Cluster cluster = taking_turns(1);
  cluster.rules.settings.reserve_after = 10min;
  Scenario s{cluster};
  s.at(0s).submit(2, lasting("slow", 100h).checkpoints_every(6h).exits_within(1h));

  s.run_until(12h);

  const Story& story = s["slow1"];
  ASSERT_GE(story.stops.size(), 2);
  EXPECT_GT(story.stops[1].first - story.starts[1], 6h);
}

TEST(Turns, GrowLongerForAJobThatHasHadMany) {
  Cluster cluster = taking_turns(1);
  cluster.rules.settings.reserve_after = 1min;
  Scenario s{cluster};
  s.at(0s).submit(2, saving("job", 1000h));

  s.run_until(48h);

  const Story& story = s["job1"];
  ASSERT_GT(story.stops.size(), 20);
  EXPECT_EQ(story.stops[1].first - story.starts[1], 30min);
  EXPECT_EQ(story.stops[20].first - story.starts[20], 1h);
}

TEST(Turns, UnderConstantDemandEveryJobRunsAndFewAreEvicted) {
  Scenario s{taking_turns(1)};
  const std::map<std::string, int> sizes = {{"a", 8}, {"b", 8}, {"c", 4}, {"d", 4}, {"e", 1}};
  for (const auto& [name, gpus] : sizes) s.at(0s).submit(saving(name, 10'000h).gpus(gpus));

  s.run_until(480h);

  for (const auto& [name, gpus] : sizes)
    EXPECT_TRUE(s[name].pods_running > 0 || s[name].stops.back().first > 380h) << name;
  EXPECT_LT(s.evictions(), 240);
}

}  // namespace
}  // namespace quoin
