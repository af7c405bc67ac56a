#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

using testing::HasSubstr;

TEST(Reservation, AHigherPriorityIsNotStarvedByAStreamOfSmallJobs) {
  for (const std::string policy : {"quoin", "backfill"}) {
    Cluster cluster = cluster_of({nodes(2)}, policy);
    cluster.rules.settings.preemption = false;
    Scenario s{cluster};
    s.at(0s).submit_every(30s, 1h, job("small").exactly(600s).preemptible());
    s.at(900s).submit(job("gang").pods(2).gpus(8).priority(1).runs(60s));

    s.run_until(1h);
    EXPECT_LE(s["gang"].first_start().value(), 1500s);
  }
}

TEST(Reservation, NorByItsOwnQueuesGuaranteeOrLimit) {
  const std::vector<std::pair<QueueSpec, Preemptible>> cases = {
      {{.name = "default", .guarantee = whole_gpus(16)}, Preemptible::unset},
      {{.name = "default", .guarantee = whole_gpus(8)}, Preemptible::unset},
      {{.name = "default", .limit = whole_gpus(16)}, Preemptible::unset},
      {{.name = "default", .guarantee = whole_gpus(16)}, Preemptible::no},
  };
  for (const auto& [queue, preemptible] : cases) {
    Scenario s{cluster_of(nodes(2), {queue})};
    JobSketch small = job("small").exactly(600s);
    JobSketch gang = job("gang").pods(2).gpus(8).priority(1).runs(60s);
    small.request.preemptible = gang.request.preemptible = preemptible;
    s.at(0s).submit_every(30s, 1h, small);
    s.at(900s).submit(gang);

    s.run_until(1h);
    EXPECT_LE(s["gang"].first_start().value_or(1h), 1500s);
  }
}

TEST(Reservation, JobsBlockedOnOneGpuModelDenyNoneToThoseOnAnother) {
  Scenario s{cluster_of({nodes(2).model("A"), nodes(1).model("H")})};
  s.at(0s).submit(3, job("hog").gpus(8).models({"H"}).priority(9));
  s.at(0s).submit_every(30s, 1h, job("small").exactly(600s).models({"A"}));
  s.at(900s).submit(job("gang").pods(2).gpus(8).priority(1).runs(60s));

  s.run_until(1h);
  EXPECT_LE(s["gang"].first_start().value_or(1h), 1500s);
}

TEST(Reservation, AStreamOfSmallJobsOfTheSamePriorityDelaysItByOneRound) {
  Scenario s{nodes(1)};
  s.at(0s).submit_every(20min, 20h, job("small").runs(1h));
  s.at(5h + 1s).submit(job("large").gpus(8).runs(1h));

  s.run_until(5h + 1min);
  EXPECT_THAT(s.why("large").reason, HasSubstr("reserved for it"));

  s.run_until(20h);
  EXPECT_LE(s["large"].first_start().value(), 7h);
}

TEST(Reservation, LetsInAJobOfItsOwnPriorityThatGainsMoreThanItCosts) {
  for (const auto& [length, is_let_in] : {std::pair(10h + 10min, true), std::pair(100h + 0min, false)}) {
    Scenario s{cluster_of({nodes(2)}, "oracle")};
    s.at(0s).submit(job("blocker").gpus(8).estimate(10h).runs(10h));
    s.at(1s).submit(job("gang").pods(2).gpus(8).estimate(1h));
    s.at(2s).submit(job("other").estimate(length).runs(length));

    s.run_until(1h);

    EXPECT_EQ(s["other"].first_start().has_value(), is_let_in);
  }
}

TEST(Reservation, LetsInOnlyWhatIsExpectedToLeaveInTime) {
  for (const std::string policy : {"quoin", "backfill"}) {
    Scenario s{cluster_of({nodes(2)}, policy)};
    s.at(0s).submit(job("blocker").exactly(4h).gpus(8));
    s.at(1s).submit(job("gang").pods(2).gpus(8).priority(1).runs(1h));
    s.at(2s).submit(job("long").exactly(5h).gpus(4));
    s.at(3s).submit(job("short").exactly(30min).gpus(4));

    s.run_until(4s);
    EXPECT_EQ(s.why("long").reason, "the free GPUs are reserved for job 2");
    s.run_until(24h);
    EXPECT_EQ(s["short"].first_start(), 3s);
    EXPECT_EQ(s["gang"].first_start(), 4h);
  }
}

TEST(Reservation, DoesNotIdleGpusThatAJobItCanEvictWouldUse) {
  Scenario s{nodes(2)};
  s.at(0s).submit(job("blocker").exactly(4h).gpus(8));
  s.at(1s).submit(job("gang").pods(2).gpus(8).priority(1));
  s.at(2s).submit(job("saves").exactly(90h).gpus(8).checkpoints_every(1h));

  s.run_until(5h);
  EXPECT_EQ(s["saves"].first_start(), 2s);
  EXPECT_EQ(s["gang"].first_start(), 4h);
}

TEST(Reservation, JobsThatOverrunTheirForecastsDelayItByOneRoundAtMost) {
  Scenario s{nodes(1)};
  s.at(0s).submit(job("blocker").exactly(2h).gpus(4));
  s.at(1s).submit(job("whole").gpus(8).priority(1).runs(1h));
  for (Duration time = 2s; time < 12h; time += 10min)
    s.at(time).submit(job("liar").time_limit(1min).runs(50min));

  s.run_until(12h);
  EXPECT_LE(s["whole"].first_start().value(), 2h + 50min);
}

TEST(Reservation, MovesToNodesThatComeFreeSoonerThanForecast) {
  Scenario s{nodes(3)};
  s.at(0s).submit(job("late1").gpus(8).time_limit(1h).runs(100h));
  s.at(0s).submit(job("early1").gpus(8).time_limit(50h).runs(2h));
  s.at(0s).submit(job("early2").gpus(8).time_limit(90h).runs(3h));
  s.at(1s).submit(job("gang").pods(2).gpus(8).priority(1));
  s.at(2s).submit(3, job("endless").gpus(8).time_limit(1000h));

  s.run_until(4h);
  EXPECT_EQ(s["gang"].first_start(), 3h);
}

}  // namespace
}  // namespace quoin
