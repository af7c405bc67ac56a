#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

const Reading kAsleep{MilliGpus(0), gibibytes(1)};
const Reading kAwake{MilliGpus(900), gibibytes(1)};

Cluster with_an_hour_to_idle() { return cluster_of(nodes(1), {{.name = "default", .max_idle_time = 1h}}); }

TEST(IdleLimit, WarnsThenEndsAJobThatCannotResume) {
  JobSketch unwilling = job("sleeper").retries(3).pinned();
  unwilling.request.when_idle = UsageMode::observe;
  Cluster cluster = with_an_hour_to_idle();
  cluster.rules.queues[0].guarantee = kOneGpu;
  Scenario s{cluster, kLiveDriver};
  s.at(0s).submit(unwilling);
  s.at(10min).measure("sleeper", kAsleep);

  s.run_until(3h);
  EXPECT_THAT(s["sleeper"].warnings, ElementsAre(65min));
  EXPECT_THAT(s["sleeper"].stops, ElementsAre(Pair(70min, StopCause::idle_limit)));
  EXPECT_EQ(s["sleeper"].state, JobState::failed);
  EXPECT_EQ(s["sleeper"].starts.size(), 1);
}

TEST(IdleLimit, SparesAWarnedJobThatIsNoLongerKnownToBeIdle) {
  const Reading spinning{.level = kOneGpu, .spinning = true};
  for (const std::optional<Reading>& later : {std::optional(kAwake), {spinning}, {}}) {
    Scenario s{with_an_hour_to_idle(), kLiveDriver};
    s.at(0s).submit(job("gang").pods(2));
    s.at(10min).measure("gang", kAsleep);
    s.at(69min).tell(PodMeasured{JobId(1), 1, 1, later});

    s.run_until(5h);
    EXPECT_THAT(s["gang"].warnings, ElementsAre(65min));
    EXPECT_THAT(s["gang"].stops, IsEmpty());
  }
}

TEST(IdleLimit, CountsAndWarnsAfreshAfterARestart) {
  Scenario s{with_an_hour_to_idle(), kLiveDriver};
  s.at(0s).submit(job("sleeper"));
  s.at(10min).measure("sleeper", kAsleep);
  s.at(68min).restart();
  s.at(2h).measure("sleeper", kAsleep);

  s.run_until(5h);
  EXPECT_THAT(s["sleeper"].warnings, ElementsAre(65min, 175min));
  EXPECT_THAT(s["sleeper"].stops, ElementsAre(Pair(3h, StopCause::idle_limit)));
}

TEST(IdleLimit, GivesItsFullNoticeEvenIfTheWarningIsLate) {
  Scenario s{with_an_hour_to_idle(), kLiveDriver};
  s.at(0s).submit(job("sleeper"));
  s.at(10min).measure("sleeper", kAsleep);
  s.run_until(11min);

  std::vector<Time> ends;
  for (const Decision& decision : s.engine().schedule(Time(2h))) {
    EXPECT_FALSE(std::holds_alternative<Stop>(decision));
    if (const auto* warning = std::get_if<Warn>(&decision)) ends.push_back(warning->reclaim_at);
  }
  EXPECT_THAT(ends, ElementsAre(Time(125min)));
}

TEST(IdleLimit, OnlyParksAJobThatResumes) {
  Scenario s{with_an_hour_to_idle(), kLiveDriver};
  s.at(0s).submit(job("saver").checkpoints_every(10min));
  s.at(10min).measure("saver", kAsleep);

  s.run_until(3h);
  EXPECT_THAT(s["saver"].stops, ElementsAre(Pair(70min, StopCause::reclaimed)));
  EXPECT_EQ(s.why("saver").remedy, "releasing it");
}

TEST(IdleLimit, BindsTheQueuesBelowAndNoOthers) {
  Scenario s{cluster_of(nodes(1), {{.name = "lab", .max_idle_time = 1h},
                                   {.name = "lax", .parent = "lab", .max_idle_time = 2h},
                                   {.name = "free"}}),
             kLiveDriver};
  s.at(0s).submit(job("bound").in("lax"));
  s.at(0s).submit(job("free").in("free"));
  s.at(0s).submit(job("gpuless").in("lab").gpus(0));
  for (const char* name : {"bound", "free", "gpuless"}) s.at(10min).measure(name, kAsleep);

  s.run_until(5h);
  EXPECT_THAT(s["bound"].stops, ElementsAre(Pair(70min, StopCause::idle_limit)));
  EXPECT_THAT(s["free"].stops, IsEmpty());
  EXPECT_THAT(s["gpuless"].stops, IsEmpty());
}

TEST(QueueLimits, LeaveAReplayAlone) {
  Scenario s{cluster_of(nodes(1), {{.name = "default", .waiting_jobs_per_user = 1, .max_idle_time = 1h}})};
  s.at(0s).submit(3, job("job").gpus(8).runs(2h));
  s.at(1min).measure("job1", kAsleep);

  s.run_until(7h);
  for (const char* name : {"job1", "job2", "job3"}) EXPECT_EQ(s[name].state, JobState::finished);
}

// How many more of such jobs the queue would take now.
int room_for(Scenario& s, const JobSketch& sketch) {
  int room = 0;
  while (room < 100 && !s.engine().too_many_waiting(sketch.request, room + 1)) ++room;
  return room;
}

TEST(WaitingLimit, CountsAUsersJobsThatDoNotRunInEachQueue) {
  Scenario s{cluster_of(nodes(1), {{.name = "lab", .waiting_jobs_per_user = 3},
                                   {.name = "lax", .parent = "lab", .waiting_jobs_per_user = 9},
                                   {.name = "free"}})};
  const JobSketch ada = job("ada").by("ada").in("lax").gpus(8).runs(1h);
  s.at(0s).submit(2, ada);
  s.at(0s).submit(job("held").by("ada").in("lax").on_hold());
  s.at(10min).restart();
  s.at(90min).cancel("held");

  for (const auto& [time, room] : {std::pair(5min, 1), {15min, 1}, {65min, 2}, {95min, 3}}) {
    s.run_until(time);
    EXPECT_EQ(room_for(s, ada), room) << time.count();
    EXPECT_EQ(room_for(s, job("").by("bo").in("lax")), 3);
    EXPECT_EQ(room_for(s, job("").by("ada").in("lab")), 3);
    EXPECT_EQ(room_for(s, job("").by("ada").in("free")), 100);
  }
}

TEST(WaitingLimit, NeverKeepsAnEvictedJobFromQueueingAgain) {
  Scenario s{cluster_of(nodes(1), {{.name = "default", .waiting_jobs_per_user = 1}}), kLiveDriver};
  s.at(0s).submit(job("first").by("ada").gpus(8).preemptible().runs(1h));
  s.at(1min).submit(job("second").by("ada").gpus(8).runs(1h));
  s.at(2min).submit(job("urgent").by("bo").gpus(8).priority(1).runs(1h));

  s.run_until(10min);
  EXPECT_EQ(s.engine().too_many_waiting(job("").by("ada").request, 1).value().waiting, 2);
  s.run_until(5h);
  EXPECT_EQ(s["first"].evictions(), 1);
  EXPECT_EQ(s["first"].state, JobState::finished);
}

}  // namespace
}  // namespace quoin
