#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

// What keeps a gang of the whole cluster waiting for weeks.
enum class Obstacle { long_job, long_job_under_a_limit, reservation };

// A stream of small jobs keeps the cluster nearly full, and one job needs a whole node.
Duration wait_for_one_node(Obstacle obstacle, bool gang_waits, bool has_limits) {
  const auto running = [&](const std::string& name, Duration span) {
    return has_limits ? job(name).exactly(span) : job(name).runs(span);
  };
  std::vector<QueueSpec> queues;
  if (obstacle == Obstacle::long_job_under_a_limit) queues = {{.name = "default", .limit = whole_gpus(32)}};
  Scenario s{cluster_of(nodes(queues.empty() ? 4 : 5), queues)};
  if (obstacle == Obstacle::reservation) {
    s.at(0s).tell(ReservationSet{{.id = ReservationId(1),
                                  .nodes = {"node1"},
                                  .from = Time(),
                                  .until = Time(720h),
                                  .users = {"other"}}});
  } else {
    s.at(0s).submit(running("long", 720h));
  }
  if (gang_waits) s.at(1min).submit(running("gang", 1h).pods(4).gpus(8));
  s.at(2min).submit_every(obstacle == Obstacle::reservation ? 153s : 118s, 30h, running("small", 1h));
  s.at(20h).submit(running("node", 1h).gpus(8));
  s.run_until(30h);
  return s["node"].first_start().value_or(99h) - 20h;
}

TEST(Plan, AGangThatMustWaitForWeeksDoesNotStarveAJobOfOneNode) {
  for (const Obstacle obstacle :
       {Obstacle::long_job, Obstacle::long_job_under_a_limit, Obstacle::reservation}) {
    for (const bool has_limits : {true, false}) {
      SCOPED_TRACE(testing::Message()
                   << "obstacle " << static_cast<int>(obstacle) << ", limits " << has_limits);
      const Duration alone = wait_for_one_node(obstacle, false, has_limits);

      EXPECT_LT(alone, 3h);
      // Without limits it takes hours to learn that the gang is stuck, and small jobs pile up meanwhile.
      EXPECT_LE(wait_for_one_node(obstacle, true, has_limits), alone + (has_limits ? 1h : 6h));
    }
  }
}

TEST(Plan, KeepsSeatsForASecondUrgentJobWhileTheFirstWaits) {
  for (const std::vector<QueueSpec>& queues :
       {std::vector<QueueSpec>(), {{.name = "default", .limit = whole_gpus(6)}}}) {
    Scenario s{cluster_of(nodes(queues.empty() ? 3 : 4).gpus(2), queues)};
    s.at(0s).submit(job("long").exactly(100h));
    for (int hours = 1; hours <= 5; ++hours) s.at(1s).submit(job("first").time_limit(5h).runs(hours * 1h));
    s.at(5min).submit(60, job("small").exactly(5h));
    s.at(10min).submit(job("whole").pods(3).gpus(2).priority(10).exactly(1h));
    s.at(20min).submit(job("second").gpus(2).priority(10).exactly(1h));
    s.at(2h).restart();

    s.run_until(101h);

    EXPECT_LE(s["second"].first_start().value(), 6h);
    EXPECT_LE(s["whole"].first_start().value(), 100h + 1min);
  }
}

TEST(Plan, KeepsRoomUnderALimitOnlyFromJobsThatWouldDelayTheNominee) {
  Scenario s{cluster_of(nodes(4), {{.name = "a", .limit = whole_gpus(8)}, {.name = "b"}})};
  s.at(0s).submit(job("blocker").in("a").gpus(4).exactly(4h));
  s.at(1s).submit(job("large").in("a").gpus(8).priority(1).exactly(1h));
  s.at(2s).submit(job("long").in("a").gpus(2).exactly(9h));
  s.at(3s).submit(job("short").in("a").gpus(2).exactly(1h));
  s.at(4s).submit(job("outsider").in("b").pods(3).gpus(8).exactly(9h));

  s.run_until(5s);
  EXPECT_EQ(s.why("long").reason, "job 2 is ahead of it, and waits for room under a limit that they share");

  s.run_until(5h);
  EXPECT_EQ(s["short"].first_start(), 3s);
  EXPECT_EQ(s["outsider"].first_start(), 4s);
  EXPECT_EQ(s["large"].first_start(), 4h);
}

TEST(Plan, KeepsNoRoomUnderALimitForAGangThatWouldStillLackSeats) {
  Scenario s{cluster_of(nodes(2), {{.name = "default", .limit = whole_gpus(16)}})};
  s.at(0s).submit(job("first").on({"node1"}).runs(1h));
  s.at(1s).submit(job("gang").pods(2).gpus(8));
  s.at(10min).set_node(2, NodeState::down);
  s.at(2h).submit_every(20min, 9h, job("small").runs(1h));

  s.run_until(8h + 50min);

  EXPECT_EQ(s["small"].first_start(), 8h + 40min);  // The latest of them.
}

TEST(Plan, AGangWithNoSlotDeniesNoneToAnotherOfItsSize) {
  Scenario s{cluster_of({nodes(1).memory(gibibytes(100)), nodes(2).memory(gibibytes(1000))})};
  s.at(0s).set_node(3, NodeState::down);
  s.at(0s).submit_every(10min, 9h, job("small").runs(1h));
  s.at(2h).submit(job("fat").pods(2).gpus(8).memory(gibibytes(900)));
  s.at(2h + 1s).submit(job("lean").pods(2).gpus(8).memory(gibibytes(10)));

  s.run_until(5h);

  EXPECT_TRUE(s["lean"].first_start());
}

TEST(Plan, KeepsNoIdleNodeThatTheGangWillNotNeed) {
  Scenario s{nodes(5)};
  s.at(0s).submit(job("brief").pods(2).gpus(8).exactly(1min));
  s.at(1s).submit(job("blocker").pods(3).gpus(8).exactly(4h));
  s.at(2min).submit(job("gang").pods(4).gpus(8).priority(1).exactly(1h));
  s.at(3min).submit(2, job("long").gpus(8).exactly(50h));

  s.run_until(4h + 5min);

  EXPECT_EQ(s["long1"].first_start(), 3min);
  EXPECT_EQ(s["gang"].first_start(), 4h + 1s);
}

TEST(Plan, IsMadeAgainSoonAfterAChangeThoughNothingElseHappens) {
  Scenario s{nodes(3)};
  s.at(0s).submit(job("first").pods(3).gpus(8).runs(30h));
  s.at(1s).submit(2, job("gang").pods(2).gpus(8).priority(1).runs(9h));
  s.at(2s).submit(job("node").gpus(8));

  s.run_until(31h);

  EXPECT_TRUE(s["node"].first_start());
}

TEST(Plan, FindsTheOneShortJobBehindManyLongOnes) {
  for (const int users : {1, 100}) {
    Scenario s{nodes(1)};
    s.at(0s).submit(job("blocker").gpus(4).exactly(99h));
    s.at(1s).submit(job("whole").gpus(8).priority(1));
    for (int number = 0; number < 200; ++number)
      s.at(2s).submit(job("long").by(std::to_string(number % users)).exactly(200h));
    s.at(90h).submit(job("short").by("0").exactly(8h));

    s.run_until(91h);

    EXPECT_EQ(s["short"].first_start(), 90h);
  }
}

TEST(Plan, CountsOnCardsThatAreOnlyBeingProbed) {
  Scenario s{nodes(3)};
  s.at(0s).submit(job("blocker").gpus(8).on({"node1"}).exactly(96h));
  s.run_until(24h);
  const int idle = 2;
  const Duration next_probe = s.probes(idle, 0).front() + 24h;
  s.at(next_probe + 1s).submit(job("gang").pods(3).gpus(8));

  s.run_until(next_probe + 2s);

  EXPECT_EQ(s.probes(idle, 0).back(), next_probe);
  EXPECT_THAT(s.why("gang").reason, testing::HasSubstr("reserved for it"));
}

TEST(StartEstimate, FollowsThePlanAndChangesNoDecision) {
  Scenario s{cluster_of({nodes(1)}, "backfill")};
  s.at(0s).submit(job("running").exactly(1h).gpus(6));
  s.at(0s).submit(job("brief").exactly(10min).gpus(2));
  s.at(1s).submit(job("next").exactly(2h).gpus(8));
  s.at(2s).submit(job("after").exactly(1h).gpus(2));
  s.at(3s).submit(job("filler").exactly(30min).gpus(2));
  const std::map<std::string, Duration> starts = {{"next", 1h}, {"after", 3h}, {"filler", 10min}};

  s.run_until(3s);
  for (const auto& [name, start] : starts) EXPECT_EQ(s.why(name).start, Time(start));

  s.run_until(24h);
  for (const auto& [name, start] : starts) EXPECT_EQ(s[name].first_start(), start);
}

TEST(StartEstimate, CountsQueueLimits) {
  Scenario s{cluster_of(nodes(4), {{.name = "default", .limit = whole_gpus(8)}})};
  s.at(0s).submit(3, job("job").gpus(8).exactly(1h));

  s.run_until(1s);

  const Duration length = s.engine().find(s["job1"].id)->forecast.percentiles.front();
  EXPECT_EQ(s.why("job2").start, Time(length));
  EXPECT_GT(s.why("job3").start, s.why("job2").start);
}

}  // namespace
}  // namespace quoin
