#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

TEST(Probe, VisitsIdleCardsOnceAPeriodAndNodesInTurn) {
  Scenario s{nodes(2)};
  s.run_until(73h);
  EXPECT_THAT(s.probes(1, 5), ElementsAre(24h, 48h, 72h));
  ASSERT_THAT(s.probes(2, 0), SizeIs(3));
  EXPECT_GT(s.probes(2, 0)[0], 12h);
  EXPECT_LT(s.probes(2, 0)[0], 23h);
}

TEST(Probe, IsNeverAskedOfADriverThatHasNone) {
  Scenario s{cluster_of({nodes(1)}), DriverTraits{.probes = false}};
  s.run_until(72h);
  EXPECT_THAT(s.probes(1, 0), IsEmpty());
}

TEST(Probe, RunsBetweenTwoJobsOnAFullCluster) {
  Scenario s{nodes(1)};
  s.at(0s).submit(4, job("A").gpus(8).runs(10h));

  s.run_until(30h);
  EXPECT_THAT(s.why("A4").reason, HasSubstr("being probed"));
  s.run_until(31h);
  EXPECT_THAT(s.probes(1, 0), ElementsAre(30h));
  EXPECT_EQ(s["A3"].first_start(), 20h);
  EXPECT_EQ(s["A4"].first_start(), 30h + 30s);
}

TEST(Probe, DoesNotAddUpAlongAChainOfJobsThatEachComeAsTheLastEnds) {
  Scenario s{nodes(2)};
  for (int link = 0; link < 12; ++link)
    s.at(25h + link * 3h).submit(job(std::to_string(link)).pods(2).gpus(8).runs(3h + 1s));

  s.run_until(64h);

  EXPECT_EQ(s["11"].first_start(), 58h + 11s);
}

TEST(Probe, IsRepeatedBeforeALargeGangTakesTheCard) {
  Scenario s{nodes(2)};
  s.at(25h).submit(2, job("small").gpus(8).runs(2h));
  s.at(26h).submit(job("gang").pods(2).gpus(8).estimate(48h));
  s.at(25h).plant(2, 4, {ProbeResult::passed, ProbeResult::wrong_answer});

  s.run_until(28h);
  EXPECT_THAT(s.probes(2, 4), ElementsAre(testing::Lt(24h), 27h, 27h + 30s));
  EXPECT_THAT(s["gang"].starts, IsEmpty());
}

TEST(Probe, UsesTheTimeThatANomineeWaitsForItsOtherSeats) {
  Scenario s{nodes(2)};
  s.at(25h).submit(job("small").gpus(8).runs(2h));
  s.at(26h).submit(job("gang").pods(2).gpus(8).priority(10).estimate(48h));
  s.at(26h).submit(job("rival").pods(2).gpus(8));

  s.run_until(26h + 30min);
  EXPECT_THAT(s.probes(2, 0), testing::IsSupersetOf<Duration>({26h, 26h + 30s}));
}

TEST(Probe, BeyondTheRoutineStaysWithinItsBudget) {
  Scenario s{nodes(16)};
  s.at(25h).submit(50, job("gang").pods(16).gpus(8).runs(30min));

  s.run_until(47h);
  const Duration probing = (std::ssize(s.probes(1, 0)) - 1) * 30s;
  EXPECT_GT(probing, 0s);
  EXPECT_LE(probing, Duration(23h) / 200 + 30s);
}

TEST(Probe, ThatNeverAnswersGivesTheCardBack) {
  core::Engine engine({}, kReplayDriver);
  engine.apply(Time(), NodeReported{NodeId(0), {.gpus = 1}});
  engine.apply(Time(), PictureComplete{});
  EXPECT_THAT(engine.schedule(Time()), IsEmpty());
  EXPECT_THAT(engine.schedule(Time(24h)), ElementsAre(testing::VariantWith<Probe>(testing::_)));
  engine.apply(Time(24h), JobSubmitted{JobId(1), std::make_shared<const JobRequest>()});
  EXPECT_THAT(engine.schedule(Time(24h)), IsEmpty());

  EXPECT_EQ(engine.next_wakeup(), Time(24h + 2min));
  EXPECT_THAT(engine.schedule(Time(24h + 2min)), ElementsAre(testing::VariantWith<Start>(testing::_)));
}

TEST(Probe, DoesNotFallDueWhileTheSchedulerIsDown) {
  Scenario before{nodes(1)};
  before.at(0s).submit(job("A").runs(1min));
  before.run_until(1h);

  const Time back(100h);
  core::Engine engine({}, kReplayDriver);
  engine.apply(back, LearnedRestored{before.engine().learned(before.now())});
  engine.apply(back, NodeReported{NodeId(0), {.gpus = 8}});
  engine.apply(back, PictureComplete{});
  EXPECT_THAT(engine.schedule(back), IsEmpty());
  EXPECT_EQ(engine.next_wakeup(), back + 23h);
}

TEST(WrongAnswer, GatesTheNodeForGoodAndTellsJobsThatHaveEnded) {
  Scenario s{nodes(1).gpus(2)};
  s.at(1h).submit(job("exposed").runs(1h));
  s.at(61min).submit(job("neighbour"));
  s.at(0s).plant(1, 0, {ProbeResult::passed, ProbeResult::wrong_answer, ProbeResult::passed});
  for (const Duration time : {50h, 51h, 52h}) s.at(time).tell(ProbeEnded{NodeId(0), 0, ProbeResult::passed});
  s.at(500h).repair(1);

  s.run_until(501h);
  EXPECT_EQ(s["exposed"].in_doubt_since, 1h);
  EXPECT_EQ(s["neighbour"].in_doubt_since, std::nullopt);
  EXPECT_THAT(s["neighbour"].starts, ElementsAre(61min, 500h));
}

TEST(WrongAnswer, SparesWorkThatManyPassesFollowed) {
  Scenario s{nodes(1).gpus(1)};
  s.at(1h).submit(job("old").runs(1h));
  s.at(100h).submit(job("recent").runs(1h));
  s.at(250h).plant(1, 0, {ProbeResult::wrong_answer});

  s.run_until(300h);
  EXPECT_EQ(s["old"].in_doubt_since, std::nullopt);
  EXPECT_EQ(s["recent"].in_doubt_since, 100h);
}

TEST(SlowCard, IsNotGatedOnOneProbe) {
  Scenario s{nodes(1)};
  s.at(0s).plant(1, 2, {ProbeResult::slow, ProbeResult::passed});
  s.run_until(25h);
  EXPECT_THAT(s.probes(1, 2), SizeIs(2));
  EXPECT_THAT(s.gates(1), IsEmpty());
}

TEST(SlowCard, IsGatedAloneAndReturnsAfterThreePasses) {
  Scenario s{nodes(1)};
  s.at(0s).plant(1, 2, {ProbeResult::slow});
  s.at(25h).submit(8, job("A"));
  s.at(26h).plant(1, 2, {ProbeResult::passed});

  s.run_until(32h);
  EXPECT_EQ(s.running("A"), 7);
  EXPECT_THAT(s.why("A8").reason, HasSubstr("GPU 2 was slow in 2 probes"));
  s.run_until(34h);
  EXPECT_EQ(s.running("A"), 8);
}

}  // namespace
}  // namespace quoin
