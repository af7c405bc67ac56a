#include <gmock/gmock.h>

#include "kube/shadow/watched_run.hpp"
#include "support/files.hpp"
#include "workload/trace_file.hpp"

namespace quoin::kube {
namespace {

using testing::ElementsAre;

WatchedRun::Member member_holding(int gpus, Duration from, std::optional<Duration> to) {
  return {.created = Time(5s),
          .bound = Time(from),
          .ended = to ? std::optional(Time(*to)) : std::nullopt,
          .gpus = whole_gpus(gpus)};
}

TraceJob job_of_run(const WatchedRun& run, Time now = Time(1000s)) {
  const TempDir dir;
  return read_trace(dir.write("jobs.csv", WatchedRun::header() + run.row(now)), {}).jobs.at(0);
}

TEST(ShadowRun, StartsOnceItHasItsMinimum) {
  const TraceJob job = job_of_run(
      {.minimum = 2, .members = {{"a", member_holding(8, 10s, 400s)}, {"b", member_holding(8, 100s, 400s)}}});
  EXPECT_EQ(job.submit, Time(5s));
  EXPECT_THAT(job.recorded, ElementsAre(RecordedRun{Time(100s), Time(400s)}));
  EXPECT_EQ(job.request->pods(), 2);
}

TEST(ShadowRun, AReplacementDoesNotMakeItLarger) {
  const TraceJob job = job_of_run({.minimum = 2,
                                   .members = {{"a", member_holding(4, 10s, 410s)},
                                               {"b", member_holding(4, 10s, 110s)},
                                               {"c", member_holding(4, 110s, 410s)}}});
  EXPECT_EQ(job.request->gpus(), whole_gpus(8));
  EXPECT_EQ(job.behaviour.duration, 400s);
}

TEST(ShadowRun, AnElasticGangKeepsItsGpuTime) {
  const TraceJob job =
      job_of_run({.members = {{"a", member_holding(1, 10s, 410s)}, {"b", member_holding(3, 310s, 410s)}}});
  EXPECT_EQ(job.request->gpus(), whole_gpus(4));
  EXPECT_THAT(job.recorded, ElementsAre(RecordedRun{Time(10s), Time(185s)}));
}

TEST(ShadowRun, UseIsThatOfItsBusiestPodAndWhatIsNotMeasuredIsBusy) {
  WatchedRun run{.members = {{"a", member_holding(1, 10s, {})}, {"b", member_holding(1, 10s, {})}}};
  run.members["a"].level = MilliGpus();
  run.sample(Time(40s));
  run.members["b"].level = MilliGpus(250);
  run.sample(Time(70s));
  run.sample(Time(100s));
  EXPECT_THAT(job_of_run(from_json<WatchedRun>(to_json(run)), Time(110s)).behaviour.usage,
              ElementsAre(UsagePhase{30s, kOneGpu}, UsagePhase{70s, MilliGpus(250)}));
}

TEST(ShadowUseCurve, StaysSmallAndKeepsAnIdleSpellAmidNoise) {
  UseCurve curve;
  curve.extend(Time(), kOneGpu);
  for (int sample = 1; sample <= 3000; ++sample) {
    const bool idle = sample > 1000 && sample <= 1240;
    curve.extend(Time(15s * sample), MilliGpus(idle ? 0 : 700 + sample * 37 % 200));
  }
  const std::vector<UsagePhase> phases = curve.phases(Time(), Time(15s * 3000));
  EXPECT_LE(phases.size(), UseCurve::kMostSteps);
  EXPECT_THAT(phases, testing::Contains(UsagePhase{1h, MilliGpus()}));
  double busy_seconds = 0;
  for (const UsagePhase& phase : phases) busy_seconds += in_seconds(phase.length) * in_gpus(phase.level);
  EXPECT_NEAR(busy_seconds / (15 * 2760), 0.8, 0.01);
}

}  // namespace
}  // namespace quoin::kube
