#include <gmock/gmock.h>

#include "core/engine.hpp"
#include "support/builders.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

Pod bound_to(int number, int group = 0) { return {group, PodState::placed, {NodeId(number - 1), {}}}; }

Job stated(int id, const JobSketch& sketch, const std::vector<Pod>& pods = {}) {
  Job facts{.id = JobId(id), .request = std::make_shared<const JobRequest>(sketch.request)};
  if (pods.empty()) return facts;
  facts.state = JobState::running;
  facts.attempts = 1;
  facts.attempt = Attempt{.pods = pods};
  return facts;
}

// A driver that keeps the facts of jobs itself, on nodes of 8 GPUs.
class Restating : public testing::Test {
 protected:
  void begin_with_nodes(int count) {
    const Cluster cluster = cluster_of({nodes(count)});
    for (int node = 0; node < count; ++node) tell(NodeReported{NodeId(node), cluster.nodes[node]});
    tell(PictureComplete{});
  }
  void tell(Event event) { engine_.apply(now_, std::move(event)); }
  void restate(Job facts) { tell(JobRestated{std::move(facts)}); }
  void restate_request(int id, const JobSketch& sketch) {
    Job facts = *engine_.find(JobId(id));
    facts.request = std::make_shared<const JobRequest>(sketch.request);
    restate(facts);
  }

  // Each Start of one pass, as its job and its ranks.
  std::vector<std::pair<int, std::vector<int>>> starts() {
    now_ += 1s;
    std::vector<std::pair<int, std::vector<int>>> found;
    for (const Decision& decision : engine_.schedule(now_)) {
      const Start* start = std::get_if<Start>(&decision);
      if (start == nullptr) continue;
      found.emplace_back(start->job.value(), std::vector<int>());
      for (const SeatedPod& pod : start->pods) found.back().second.push_back(pod.pod);
    }
    return found;
  }

  core::Engine engine_{cluster_of({nodes(1)}).rules, kReplayDriver};
  Time now_;
};

TEST_F(Restating, ANewJobIsForecastAndStartedLikeASubmittedOne) {
  begin_with_nodes(1);
  restate(stated(1, job("new").pods(2)));
  EXPECT_GT(engine_.find(JobId(1))->forecast.mean, 0s);
  EXPECT_THAT(starts(), ElementsAre(Pair(1, ElementsAre(0, 1))));
}

TEST_F(Restating, JobsMayComeBeforeTheirNodesAndNeedNotFit) {
  restate(stated(1, job("one").gpus(8), {bound_to(1)}));
  restate(stated(2, job("two").gpus(8), {bound_to(1)}));
  restate(stated(3, job("three").gpus(4)));
  restate(stated(3, job("three").gpus(2)));
  begin_with_nodes(1);
  restate(stated(4, job("elsewhere"), {bound_to(7)}));
  EXPECT_EQ(engine_.nodes().front().gpus_held, whole_gpus(16));

  tell(JobForgotten{JobId(1)});
  EXPECT_THAT(starts(), IsEmpty());
  tell(JobForgotten{JobId(2)});
  EXPECT_THAT(starts(), ElementsAre(Pair(3, ElementsAre(0))));
  EXPECT_EQ(engine_.nodes().front().gpus_held, whole_gpus(2));
}

TEST_F(Restating, AForgottenJobIsNeitherStoppedNorClosed) {
  begin_with_nodes(1);
  restate(stated(1, job("one"), {bound_to(1)}));
  tell(JobForgotten{JobId(1)});
  tell(JobForgotten{JobId(1)});
  EXPECT_THAT(engine_.schedule(now_), IsEmpty());
  EXPECT_EQ(engine_.find(JobId(1)), nullptr);
}

TEST_F(Restating, APodThatHasGoneMakesRoomForAJobThatWasRefused) {
  begin_with_nodes(2);
  restate(stated(1, job("pair").pods(2).gpus(8), {bound_to(1), bound_to(2)}));
  restate(stated(2, job("next").gpus(8)));
  EXPECT_THAT(starts(), IsEmpty());
  restate(stated(1, job("pair").pods(2).gpus(8), {bound_to(1), {.state = PodState::succeeded}}));
  EXPECT_THAT(starts(), ElementsAre(Pair(2, ElementsAre(0))));
}

TEST_F(Restating, AHalfGangGetsAllItsMissingPodsOrNoneAndGoesFirst) {
  begin_with_nodes(3);
  restate(stated(1, job("blocker").gpus(8), {bound_to(3)}));
  restate(stated(3, job("half").pods(3).gpus(8), {{}, bound_to(1), {}}));
  EXPECT_THAT(starts(), IsEmpty());

  restate(stated(2, job("rival").gpus(8).priority(9)));
  tell(JobForgotten{JobId(1)});
  EXPECT_THAT(starts(), ElementsAre(Pair(3, ElementsAre(0, 2))));
  EXPECT_TRUE(engine_.find(JobId(3))->attempt->whole_since);
}

TEST_F(Restating, TheRanksOfAHalfGangMayMixItsGroups) {
  begin_with_nodes(2);
  restate(stated(1, job("half").pods(2).gpus(4).and_also().pods(2),
                 {{.group = 1}, bound_to(1), {.group = 1}, {}}));
  EXPECT_THAT(starts(), ElementsAre(Pair(1, ElementsAre(3, 0, 2))));
}

TEST_F(Restating, AHalfGangIsFinishedThoughItsFirstNodeHasLeftItsSet) {
  begin_with_nodes(2);
  tell(NodeSetDefined{"open", std::vector{NodeId(1)}});
  restate(stated(1, job("half").pods(2).gpus(8).among("open"), {bound_to(1), {}}));
  EXPECT_THAT(starts(), ElementsAre(Pair(1, ElementsAre(1))));
}

TEST_F(Restating, AnAttemptWithNoPodPlacedWaitsAgain) {
  begin_with_nodes(1);
  restate(stated(1, job("bare").pods(2), {{}, {}}));
  EXPECT_EQ(engine_.find(JobId(1))->state, JobState::waiting);
  EXPECT_THAT(starts(), ElementsAre(Pair(1, ElementsAre(0, 1))));
}

TEST_F(Restating, ANominationIsKeptOnlyForTheSameDemand) {
  begin_with_nodes(1);
  restate(stated(1, job("low").gpus(8).preemptible(), {bound_to(1)}));
  restate(stated(2, job("urgent").pods(2).priority(9)));
  EXPECT_THAT(starts(), IsEmpty());
  restate_request(2, job("renamed").pods(2).priority(9));
  EXPECT_TRUE(engine_.find(JobId(2))->nomination);
  restate_request(2, job("renamed").pods(3).priority(9));
  EXPECT_FALSE(engine_.find(JobId(2))->nomination);
}

TEST_F(Restating, WhatIsMeasuredOfAnUnchangedPodIsKept) {
  begin_with_nodes(2);
  restate(stated(1, job("idle"), {bound_to(1)}));
  tell(PodMeasured{JobId(1), 1, 0, Reading()});
  restate(*engine_.find(JobId(1)));
  EXPECT_EQ(engine_.usage(JobId(1)).activity, Activity::idle);

  restate(stated(1, job("idle"), {bound_to(2)}));
  EXPECT_EQ(engine_.usage(JobId(1)).activity, UsageVerdict().activity);
}

}  // namespace
}  // namespace quoin
