#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Holding, KeepsAJobOutOfTheLineAcrossARestart) {
  Scenario s{nodes(1)};
  s.at(0s).submit(job("A").on_hold());
  s.at(1min).restart();
  s.run_until(1h);
  EXPECT_EQ(s.why("A").reason, "it is held");

  s.at(2h).tell(JobReleased{s["A"].id});
  s.run_until(3h);
  EXPECT_THAT(s["A"].starts, ElementsAre(2h));
  EXPECT_EQ(s.engine().find(s["A"].id)->eligible, Time(2h));
}

TEST(Holding, GivesUpTheSeatsThatWereFreedForTheJob) {
  Scenario s{nodes(1)};
  s.at(0s).submit(job("victim").gpus(8).checkpoints_every(1min).exits_within(30s));
  s.at(1h).submit(job("urgent").gpus(8).priority(10));
  s.at(1h + 10s).tell(JobPutOnHold{JobId(2)});

  s.run_until(2h);
  EXPECT_THAT(s["urgent"].starts, IsEmpty());
  EXPECT_THAT(s["victim"].starts, ElementsAre(0s, 1h + 30s));
}

TEST(Holding, DoesNothingToARunningJob) {
  Scenario s{nodes(1)};
  s.at(0s).submit(job("A").runs(10s).fails_in_pod(0).retries(1));
  s.at(5s).tell(JobPutOnHold{JobId(1)});

  s.run_until(1h);
  EXPECT_THAT(s["A"].starts, ElementsAre(0s, 10s));
}

TEST(Prerequisites, MustAllFinishFirstAcrossARestart) {
  Scenario s{nodes(1)};
  s.at(0s).submit(job("A").runs(100s));
  s.at(0s).submit(job("B").runs(200s));
  s.at(0s).submit(job("C").after(1).after(2));
  s.at(150s).restart();

  s.run_until(1s);
  EXPECT_EQ(s.why("C").reason, "it waits for job 1 to finish, and for 1 more");
  s.run_until(1h);
  EXPECT_THAT(s["C"].starts, ElementsAre(200s));
}

TEST(Prerequisites, ThatFailForGoodCancelAllThatNeededThemToFinish) {
  Scenario s{nodes(1)};
  s.at(0s).submit(job("A").runs(100s).fails_in_pod(0).retries(1));
  s.at(0s).submit(job("B").after(1));
  s.at(0s).submit(job("C").after(1).after(2));
  s.at(0s).submit(job("cleanup").after_any_end_of(3));

  s.run_until(1h);
  for (const char* name : {"B", "C"}) {
    EXPECT_EQ(s[name].state, JobState::cancelled);
    EXPECT_EQ(s[name].ended, 200s);
  }
  EXPECT_THAT(s["cleanup"].starts, ElementsAre(200s));
}

TEST(Prerequisites, ThatFailJustBeforeTheirFollowerArrivesStillCancelIt) {
  Scenario s{nodes(1)};
  s.at(0s).submit(job("A").on_hold());
  s.at(10s).cancel("A");
  s.at(10s).submit(job("B").after(1));

  s.run_until(1h);
  EXPECT_EQ(s["B"].state, JobState::cancelled);
}

TEST(Prerequisites, MayFormAChainDeeperThanTheStack) {
  constexpr std::uint64_t kLength = 20'000;
  core::Engine engine(cluster_of({nodes(1)}).rules, kLiveDriver);
  const auto request = std::make_shared<const JobRequest>();
  engine.apply(Time(), PictureComplete{});
  for (std::uint64_t id = 1; id <= kLength; ++id)
    engine.apply(Time(), JobSubmitted{.job = JobId(id), .request = request, .after = {{JobId(id - 1)}}});
  engine.apply(Time(), JobCancelled{JobId(1)});

  const std::vector<Decision> decisions = engine.schedule(Time());
  ASSERT_EQ(decisions.size(), kLength);
  EXPECT_EQ(std::get<Close>(decisions.back()).job.failed_dependency, JobId(kLength - 1));
}

TEST(Arrays, RunNoMoreTasksThanTheirLimitAcrossARestart) {
  Scenario s{nodes(1)};
  s.at(0s).submit(5, job("task").runs(100s).in_array(1, 5, 2));
  s.at(0s).submit(job("summary").after(1));
  s.at(50s).restart();
  s.after_each_pass([&] { EXPECT_LE(s.running("task"), 2); });

  s.run_until(150s);
  EXPECT_EQ(s.why("task5").reason, "array 1 runs at most 2 tasks at once");
  EXPECT_EQ(s.why("summary").reason, "it waits for array 1 to finish");
  s.run_until(1h);
  EXPECT_THAT(s["task4"].starts, ElementsAre(100s));
  EXPECT_THAT(s["task5"].starts, ElementsAre(200s));
  EXPECT_THAT(s["summary"].starts, ElementsAre(300s));
}

TEST(Arrays, PassAHeldTasksTurnOn) {
  Scenario s{nodes(1)};
  s.at(0s).submit(job("blocker").gpus(8).runs(100s));
  s.at(1s).submit(3, job("task").runs(100s).in_array(2, 3, 1));
  s.at(10s).tell(JobPutOnHold{JobId(2)});
  s.at(150s).tell(JobReleased{JobId(2)});

  s.run_until(1h);
  EXPECT_THAT(s["task2"].starts, ElementsAre(100s));
  EXPECT_THAT(s["task1"].starts, ElementsAre(200s));
  EXPECT_THAT(s["task3"].starts, ElementsAre(300s));
}

TEST(Arrays, LetTheirFollowersDownAtTheFirstTaskThatDoesNotFinish) {
  Scenario s{nodes(1)};
  s.at(0s).submit(3, job("task").runs(100s).in_array(1, 3));
  s.at(0s).submit(job("summary").after(1));
  s.at(0s).submit(job("cleanup").after_any_end_of(1));
  s.at(0s).submit(job("third").after(3));
  s.at(10s).cancel("task2");

  s.run_until(1h);
  EXPECT_EQ(s["summary"].ended, 10s);
  EXPECT_THAT(s["cleanup"].starts, ElementsAre(100s));
  EXPECT_THAT(s["third"].starts, ElementsAre(100s));
}

TEST(NamedNodes, AreTheOnlyOnesThatAJobUses) {
  Scenario s{nodes(3)};
  s.at(0s).submit(3, job("A").gpus(8).on({"node2", "node3"}));
  s.at(0s).submit(job("lost").on({"node9"}));

  s.run_until(1h);
  EXPECT_EQ(s.running("A"), 2);
  EXPECT_THAT(s.why("A3").reason, HasSubstr("it may use only 'node[2-3]'"));
  EXPECT_TRUE(s.why("lost").never_fits());
  EXPECT_THAT(s.why("lost").reason, HasSubstr("node9"));
}

TEST(PodsWithoutGpus, TakeACpuEachWhenLive) {
  Scenario s{cluster_of({nodes(1).cpus(4)}), kLiveDriver};
  s.at(0s).submit(6, job("prepare").gpus(0));

  s.run_until(1h);
  EXPECT_EQ(s.running("prepare"), 4);
}

}  // namespace
}  // namespace quoin
