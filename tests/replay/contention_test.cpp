#include <gtest/gtest.h>

#include "replay/checked_replay.hpp"
#include "sim/replay.hpp"

namespace quoin {
namespace {

Cluster with_usage(UsageMode mode) {
  Cluster cluster = cluster_of({nodes(1).gpus(1).gpu_memory(gibibytes(80))});
  cluster.rules.settings.usage = mode;
  cluster.rules.settings.health = false;
  return cluster;
}

TEST(Sharing, TenantsSlowEachOtherOnlyWhileTheirLevelsAddUpToMoreThanOne) {
  const Trace trace = trace_of("submit,duration,gpus,usage\n0,300,0.5,1:1\n0,200,0.5,100:1 100:0\n");
  const Replayed replayed = checked_replay(trace, cluster_of({nodes(1).gpus(1)}, "fifo"));

  EXPECT_EQ(replayed.history.jobs[0].finished, Time(400s));
  EXPECT_EQ(replayed.history.jobs[1].finished, Time(300s));
  EXPECT_EQ(replayed.figures.account[sim::GpuUse::useful], 400);
}

TEST(Starving, SlowsOnlyThePodsThatUseTheScarceResource) {
  const Trace trace = trace_of("submit,duration,uses.disk\n0,100,150\n0,100,150\n0,100,\n");
  const Replayed replayed = checked_replay(trace, cluster_of({nodes(1).has("disk", 100)}, "fifo"));

  EXPECT_EQ(replayed.history.jobs[0].finished, Time(300s));
  EXPECT_EQ(replayed.history.jobs[2].finished, Time(100s));
  EXPECT_NEAR(replayed.figures.account[sim::GpuUse::starved], 400, 1e-3);
}

TEST(Starving, AResourceOfTheClusterIsContendedAcrossNodesAndOneOfADomainIsNot) {
  const Trace trace = trace_of("submit,duration,gpus,uses.nfs\n0,100,8,100\n0,100,8,100\n");
  Cluster cluster = cluster_of({nodes(1).in("rack", "a"), nodes(1).in("rack", "b")}, "fifo");

  cluster.rules.shared_resources = {{"nfs", "", whole_amount(100)}};
  EXPECT_EQ(checked_replay(trace, cluster).figures.completion.mean, 200);
  cluster.rules.shared_resources = {{"nfs", "rack", whole_amount(100)}};
  EXPECT_EQ(checked_replay(trace, cluster).figures.completion.mean, 100);
}

TEST(Starving, AGangMovesAtThePaceOfItsSlowestPod) {
  const Trace trace = trace_of("submit,duration,pods,gpus,uses.disk\n0,100,2,8,100\n");
  const Cluster cluster = cluster_of({nodes(1).has("disk", 100), nodes(1).has("disk", 25)}, "fifo");

  EXPECT_EQ(checked_replay(trace, cluster).figures.completion.mean, 400);
}

TEST(Starving, AReplayEndsEvenIfAJobCanNeverGetWhatItUses) {
  const Trace trace = trace_of("submit,duration,uses.disk\n0,100,1\n");
  EXPECT_EQ(checked_replay(trace, cluster_of({nodes(1).has("disk", 0)})).figures.jobs.finished, 0);
}

TEST(Telemetry, ArrivesTenSecondsAfterEachChange) {
  std::vector<std::pair<Time, Reading>> seen;
  const sim::ReplayOptions options{.on_event = [&](Time now, const Event& event) {
    if (const auto* measured = std::get_if<PodMeasured>(&event))
      seen.emplace_back(now, measured->reading.value());
  }};
  sim::replay(
      trace_of("submit,duration,startup,usage,gpu_memory_used,uses.disk\n0,200,20,100:0.5 100:0,8Gi,7\n"),
      with_usage(UsageMode::observe), options);

  const Reading still{.gpu_memory = gibibytes(8)};
  const Reading busy{MilliGpus(500), gibibytes(8), {{"disk", whole_amount(7)}}};
  EXPECT_EQ(seen, (std::vector<std::pair<Time, Reading>>{
                      {Time(10s), still}, {Time(30s), busy}, {Time(130s), still}}));
}

TEST(Guests, RunWhileTheOwnerSleepsAndSaveWhenItWakes) {
  const Trace trace = trace_of(
      "submit,duration,usage,gpu_memory,checkpoint,preemptible\n"
      "0,2000,1000:0 1000:1,20Gi,,no\n0,5000,,20Gi,3600,\n");
  const Replayed replayed = checked_replay(trace, with_usage(UsageMode::lend));
  const sim::AttemptRecord guest = replayed.attempts_of(1).at(0);

  EXPECT_EQ(guest.role, Role::guest);
  EXPECT_EQ(guest.outcome, sim::Outcome::evicted);
  EXPECT_EQ(guest.end, Time(1010s));
  EXPECT_EQ(guest.kept, Time(1005s) - guest.pods.at(0).start);
  EXPECT_EQ(replayed.history.jobs[0].finished, Time(2005s));
}

TEST(Reclaimed, SpendsTheRestOfItsIdlePhaseOffTheCluster) {
  const Trace trace = trace_of("submit,duration,usage,checkpoint\n0,10200,100:1 10000:0,600\n");
  const std::vector<sim::AttemptRecord> attempts =
      checked_replay(trace, with_usage(UsageMode::reclaim)).attempts_of(0);

  ASSERT_EQ(attempts.size(), 2U);
  EXPECT_EQ(attempts[0].outcome, sim::Outcome::reclaimed);
  EXPECT_EQ(attempts[0].kept, 10100s);
  EXPECT_EQ(attempts[1].pods.at(0).start, Time(10100s));
  EXPECT_EQ(attempts[1].end, Time(10200s));
}

TEST(Reclaimed, IsFinishedIfNoBusyPhaseRemains) {
  const Trace trace = trace_of("submit,duration,usage,checkpoint\n0,10100,100:1 10000:0,600\n");
  const Replayed replayed = checked_replay(trace, with_usage(UsageMode::reclaim));

  ASSERT_EQ(replayed.history.attempts.size(), 1U);
  EXPECT_EQ(replayed.history.attempts[0].kept, 10100s);
  EXPECT_EQ(replayed.history.jobs[0].finished, replayed.history.attempts[0].end);
  EXPECT_LT(replayed.history.jobs[0].finished, Time(1h));
}

}  // namespace
}  // namespace quoin
