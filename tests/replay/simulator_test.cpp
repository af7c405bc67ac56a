#include <gtest/gtest.h>

#include "replay/checked_replay.hpp"

namespace quoin {
namespace {

TEST(Simulator, EndsJobsBeforeItAdmitsThoseThatArriveAtTheSameInstant) {
  const sim::Figures figures =
      checked_replay(trace_of("submit,duration,gpus\n0,100,8\n100,50,8\n120,0,8\n"), cluster_of({nodes(1)}))
          .figures;

  EXPECT_EQ(figures.jobs.finished, 3);
  EXPECT_EQ(figures.wait.p50, 0);
  EXPECT_EQ(figures.wait.max, 30);
  EXPECT_EQ(figures.completion.mean, 60);
  EXPECT_EQ(figures.utilization.allocated, 1);
}

TEST(Simulator, StartupAndIdlePhasesAreAllocatedButNotGoodput) {
  const Trace trace = trace_of("submit,duration,gpus,startup,usage\n0,80,4,20,10:1 30:0\n");
  const sim::Figures figures = checked_replay(trace, cluster_of({nodes(1)})).figures;

  EXPECT_EQ(figures.window, 100s);
  EXPECT_DOUBLE_EQ(figures.utilization.allocated, 0.5);
  EXPECT_DOUBLE_EQ(figures.utilization.goodput, 0.1);
}

TEST(Simulator, SlowsTheBusyPhasesOfAJobThatIsSpreadWiderThanItNeedBe) {
  const Trace trace = trace_of("submit,duration,pods,gpus,comm,usage\n0,200,2,4,0.5,100:1 100:0\n");
  const std::vector<NodesSketch> racks = {nodes(1).in("rack", "a"), nodes(1).in("rack", "b")};

  EXPECT_EQ(checked_replay(trace, cluster_of(racks, "stock")).figures.completion.mean, 300);
  EXPECT_EQ(checked_replay(trace, cluster_of(racks, "stock"), 50s).attempts_of(0).at(0).kept, 25s);
  EXPECT_EQ(checked_replay(trace, cluster_of(racks)).figures.completion.mean, 200);
}

TEST(Simulator, AnEvictedJobKeepsWhatItSavedInTime) {
  const std::vector<std::tuple<std::string, Duration, Duration>> cases = {
      {"yes,100,30", 280s, 250s}, {"yes,100,90", 310s, 200s}, {"yes,,30", 280s, 0s}};
  for (const auto& [victim, end, kept] : cases) {
    const Trace trace =
        trace_of("submit,duration,gpus,priority,preemptible,checkpoint,stop_time\n0,1000,8,0," + victim +
                 "\n250,10,8,1,,,\n");
    const Replayed replayed = checked_replay(trace, cluster_of({nodes(1)}));

    EXPECT_EQ(replayed.attempts_of(0).at(0).end, Time(end));
    EXPECT_EQ(replayed.attempts_of(0).at(0).kept, kept);
    EXPECT_EQ(replayed.figures.lost_gpu_seconds, 8 * in_seconds(250s - kept));
    EXPECT_EQ(replayed.history.jobs[0].finished, Time(end + 10s + 1000s - kept));
  }
}

TEST(Simulator, AJobThatStartsMoreSlowlyThanReclaimWaitsStillFinishes) {
  Cluster cluster = cluster_of({nodes(1)});
  cluster.rules.settings.usage = UsageMode::reclaim;
  const sim::Figures figures =
      checked_replay(trace_of("submit,duration,checkpoint,startup\n0,100,50,5000\n"), cluster, 24h).figures;

  EXPECT_EQ(figures.jobs.finished, 1);
}

TEST(Simulator, UntilCutsTheWindowAndKeepsTheProgressSoFar) {
  const Replayed replayed =
      checked_replay(trace_of("submit,duration,gpus\n0,100,8\n10,100,8\n"), cluster_of({nodes(1)}), 40s);

  EXPECT_EQ(replayed.figures.jobs.started, 1);
  EXPECT_EQ(replayed.figures.jobs.finished, 0);
  EXPECT_EQ(replayed.attempts_of(0).at(0).outcome, sim::Outcome::running);
  EXPECT_EQ(replayed.attempts_of(0).at(0).kept, 40s);
}

TEST(Simulator, CountsAJobThatCanNeverFitAndLetsItBlockNothing) {
  const Trace trace = trace_of("submit,duration,gpus\n0,100,16\n5,100,8\n");
  const Replayed replayed = checked_replay(trace, cluster_of({nodes(1)}, "fifo"));

  EXPECT_EQ(replayed.figures.jobs.unschedulable, 1);
  EXPECT_EQ(replayed.history.jobs[1].first_run, Time(5s));
}

TEST(Simulator, PartialGangsHoldGpusAndMakeNoProgressUntilTheyFail) {
  const Trace trace = trace_of("submit,duration,pods\n0,300,12\n0,300,12\n");
  const Replayed stock = checked_replay(trace, cluster_of({nodes(2)}, "stock"));
  const Replayed quoin = checked_replay(trace, cluster_of({nodes(2)}));

  for (const std::size_t job : {0, 1}) {
    const sim::AttemptRecord stuck = stock.attempts_of(job).at(0);
    EXPECT_EQ(stuck.pods.size(), 8U);
    EXPECT_EQ(stuck.end, Time(30min));
    EXPECT_EQ(stuck.outcome, sim::Outcome::failed);
    EXPECT_EQ(stuck.kept, 0s);
    EXPECT_EQ(stock.history.jobs[job].finished, Time(30min + (job + 1) * 300s));
    EXPECT_EQ(quoin.history.jobs[job].finished, Time((job + 1) * 300s));
  }
}

}  // namespace
}  // namespace quoin
