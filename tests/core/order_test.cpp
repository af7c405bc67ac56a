#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

TEST(Order, TheLeastExpectedGpuTimeGoesFirstOnceItHasBeenLearned) {
  Scenario s{nodes(1)};
  for (int round = 0; round < 3; ++round) {
    s.at(round * 3h).submit(job("train").gpus(4).runs(2h));
    s.at(round * 3h).submit(job("test").gpus(4).runs(1min));
  }
  s.at(9h).restart();
  s.at(9h).submit(job("filler").gpus(5).runs(1h));
  s.at(9h + 1s).submit(job("other").gpus(3));
  s.at(9h + 1min).submit(job("train").gpus(4).runs(2h));
  s.at(9h + 2min).submit(job("test").gpus(4).runs(1min));

  s.run_until(24h);

  EXPECT_EQ(s["test"].first_start(), 10h);
  EXPECT_EQ(s["train"].first_start(), 10h + 1min);
}

TEST(Order, ShortestAndLongestFirstGoByForecastAlone) {
  for (const auto& [policy, first] : {std::pair("sjf", "short"), std::pair("ljf", "long")}) {
    Scenario s{cluster_of({nodes(1)}, policy)};
    s.at(0s).submit(job("middle").exactly(1h).gpus(8));
    s.at(0s).submit(job("short").exactly(1min).gpus(8));
    s.at(0s).submit(job("long").exactly(9h).gpus(8));

    s.run_until(0s);

    EXPECT_EQ(s[first].state, JobState::running);
  }
}

// Behind jobs of one hour that never cease to come.
Duration wait_of(Duration length, Duration reserve_after) {
  Cluster cluster = cluster_of({nodes(1)}, "oracle");
  cluster.rules.settings.reserve_after = reserve_after;
  cluster.rules.settings.health = false;
  Scenario s{cluster};
  s.at(0s).submit(job("short").gpus(8).estimate(1h).runs(1h));
  s.at(1s).submit_every(1h, 200h, job("short").gpus(8).estimate(1h).runs(1h));
  s.at(2s).submit(job("long").gpus(8).estimate(length).runs(length));
  s.run_until(200h);
  return s["long"].first_start().value();
}

TEST(Order, ALongerJobWaitsLongerButNeverForEver) {
  const std::vector<Duration> waits = {wait_of(2h, 12h), wait_of(4h, 12h), wait_of(16h, 12h),
                                       wait_of(10'000h, 12h)};

  EXPECT_EQ(std::ranges::adjacent_find(waits, std::greater_equal()), waits.end());
  EXPECT_LT(waits.front(), 12h);
  EXPECT_LT(waits.back(), 36h);
  EXPECT_LT(wait_of(16h, 3h), waits[2] / 2);
}

TEST(Order, IsByArrivalIfReserveAfterIsZero) { EXPECT_EQ(wait_of(32h, 0h), 2h); }

TEST(Order, AnEvictedGangIsBackWithinARoundOfTheJobsThatTookItsPlace) {
  for (const std::vector<QueueSpec>& queues :
       {std::vector<QueueSpec>(), {{.name = "default", .limit = whole_gpus(32)}}}) {
    Scenario s{cluster_of(nodes(queues.empty() ? 4 : 5), queues)};
    s.at(0s).submit(job("gang").pods(4).gpus(8).exactly(48h).checkpoints_every(10min));
    s.at(1min).submit_every(1min, 6h, job("small").runs(1h));
    s.at(1h).submit(job("urgent").priority(10).runs(10min));

    s.run_until(6h);

    ASSERT_EQ(s["gang"].starts.size(), 2);
    EXPECT_LE(s["gang"].starts.back(), 2h + 15min);
  }
}

TEST(Order, AJobThatHasHadItsTurnKeepsItsAge) {
  Cluster cluster = cluster_of({nodes(1)}, "oracle");
  cluster.rules.settings.time_slice = 30min;
  Scenario s{cluster};
  s.at(0s).submit(job("first").gpus(8).estimate(24h).runs(24h));
  s.at(1s).submit(job("old").gpus(8).estimate(9h).runs(9h).checkpoints_every(10min));
  s.at(25h).submit(job("young").gpus(8).estimate(5h).runs(5h));
  s.at(25h).submit(job("tiny").gpus(8).estimate(10min).runs(10min));

  s.run_until(48h);

  EXPECT_EQ(s["old"].evictions(), 1);
  EXPECT_LT(s["old"].ended, s["young"].ended);
}

TEST(FairShare, OneUsersBacklogDoesNotHoldUpAnothersJob) {
  for (const Duration arrival : {1h, 30h}) {
    for (const int gpus : {1, 8}) {
      Scenario s{nodes(1)};
      s.at(0s).submit(400, job("sweep").by("u1").exactly(2h));
      s.at(arrival).submit(job("single").by("u2").gpus(gpus).exactly(8h));

      s.run_until(arrival + 5h);

      EXPECT_TRUE(s["single"].first_start()) << gpus << " GPUs";
    }
  }
}

TEST(FairShare, HoldsWhenEachOfTheBacklogsJobsAsksForItsOwnMemory) {
  Scenario s{nodes(1).memory(gibibytes(1024))};
  for (int number = 0; number < 200; ++number)
    s.at(0s).submit(job("sweep").by("u1").memory(mebibytes(1000 + number)).runs(2h));
  s.at(9h).submit(job("single").by("u2").memory(gibibytes(50)));

  s.run_until(10h + 5min);

  EXPECT_TRUE(s["single"].first_start());
}

TEST(ManyLanes, StartInOrderOfArrivalUnderFifo) {
  Scenario s{cluster_of({nodes(6).memory(gibibytes(1024))}, "fifo")};
  for (int number = 0; number < 200; ++number)
    s.at(0s).submit(job(std::to_string(number)).memory(mebibytes(1000 + number * 37 % 200)).runs(1h));

  s.run_until(5h);

  for (int number = 0; number < 200; ++number)
    EXPECT_EQ(s[std::to_string(number)].first_start(), number / 48 * 1h);
}

TEST(ManyLanes, DoNotHideTheOneJobThatFits) {
  Scenario s{nodes(1).memory(gibibytes(100))};
  s.at(0s).submit(job("running").memory(gibibytes(60)));
  for (int number = 0; number < 200; ++number)
    s.at(1s).submit(job("large").memory(gibibytes(41) + mebibytes(number)));
  s.at(1h).submit(job("fits").memory(gibibytes(10)));

  s.run_until(2h);

  EXPECT_EQ(s["fits"].first_start(), 1h);
}

}  // namespace
}  // namespace quoin
