#include "core/predict/predictor.hpp"

#include <gtest/gtest.h>

#include "base/random.hpp"
#include "support/scenario.hpp"

namespace quoin {
namespace {

// No two are of one batch.
Job submitted(const JobSketch& sketch, int day = 0) {
  return {.request = std::make_shared<const JobRequest>(sketch.request), .submitted = Time(day * 24h)};
}

void teach(core::Predictor& predictor, const JobSketch& sketch, Duration run_time, int times = 1) {
  for (; times > 0; --times) {
    const Job job = submitted(sketch, static_cast<int>(predictor.error().jobs) + 1);
    predictor.learn(job, run_time, predictor.predict(job, Time()).median());
  }
}

double median_over(const core::Predictor& predictor, const JobSketch& sketch, Duration truth,
                   Duration now = {}) {
  return in_seconds(predictor.predict(submitted(sketch), Time(now)).median()) / in_seconds(truth);
}

TEST(Predictor, TellsApartUsersAndNamesAndFallsBackOnTheUser) {
  core::Predictor predictor;
  teach(predictor, job("train").by("u1"), 10h, 20);
  teach(predictor, job("eval").by("u1"), 5min, 4);
  teach(predictor, job("train").by("u2"), 1min, 4);

  EXPECT_NEAR(median_over(predictor, job("eval").by("u1"), 5min), 1, 0.2);
  EXPECT_NEAR(median_over(predictor, job("train").by("u2"), 1min), 1, 0.2);
  EXPECT_NEAR(median_over(predictor, job("new").by("u1"), 10h), 1, 0.2);
}

TEST(Predictor, CarriesTheShareOfALimitThatIsUsedOverToOtherLimits) {
  core::Predictor predictor;
  teach(predictor, job("").by("u1").time_limit(8h), 1h, 10);

  EXPECT_NEAR(median_over(predictor, job("").by("u1").time_limit(24h), 3h), 1, 0.01);
}

TEST(Predictor, ExpectsAJobThatHasOutlastedTheShortRunsToBeALongOne) {
  core::Predictor predictor;
  teach(predictor, job("train"), 1min, 30);
  teach(predictor, job("train"), 10h, 10);
  const core::Distribution runs = predictor.predict(submitted(job("train")), Time());

  EXPECT_LT(runs.forecast_after(0s).percentiles.front(), 2min);
  EXPECT_GT(runs.forecast_after(0s).percentiles[2], 8h);
  EXPECT_GT(runs.forecast_after(5min).percentiles.front(), 8h);
}

TEST(Predictor, GoesByTheJobsOfTheSameBatchThatHaveEnded) {
  core::Predictor predictor;
  teach(predictor, job("").by("u1"), 10h, 100);
  for (int ended = 0; ended < 4; ++ended) predictor.learn(submitted(job("").by("u1")), 1min, 10h);

  EXPECT_NEAR(median_over(predictor, job("").by("u1"), 1min), 1, 0.2);
  EXPECT_GT(predictor.predict(submitted(job("").by("u1"), 200), Time()).median(), 8h);
}

TEST(Predictor, GoesByTheJobsOfTheSameBatchThatStillRun) {
  core::Predictor predictor;
  teach(predictor, job(""), 1min, 30);
  teach(predictor, job(""), 10h, 10);
  Job running = submitted(job(""));
  running.attempt = Attempt{.whole_since = Time()};
  const auto note_four = [&](bool runs) {
    for (running.id = JobId(1); running.id <= JobId(4); running.id = JobId(running.id.value() + 1))
      predictor.note_running(running, runs);
  };

  note_four(true);
  EXPECT_NEAR(median_over(predictor, job(""), 1min, 1s), 1, 0.2);
  EXPECT_NEAR(median_over(predictor, job(""), 10h, 20min), 1, 0.2);
  note_four(false);
  EXPECT_NEAR(median_over(predictor, job(""), 1min, 20min), 1, 0.2);
}

TEST(Predictor, TrustsAnEstimateAsFarAsItsSourceHasEarned) {
  core::Predictor predictor;
  Random random(1);
  for (int round = 0; round < 40; ++round) {
    const Duration varied = 1min * (1 << random.between(0, 10));
    teach(predictor, job("").by("exact").estimate(varied), varied);
    teach(predictor, job("").by("hopeful").estimate(varied), 4 * varied);
    teach(predictor, job("").by("random").estimate(varied), 1h);
  }

  EXPECT_NEAR(median_over(predictor, job("").by("exact").estimate(100h), 100h), 1, 0.01);
  EXPECT_NEAR(median_over(predictor, job("").by("hopeful").estimate(100h), 400h), 1, 0.01);
  EXPECT_NEAR(median_over(predictor, job("").by("random").estimate(100h), 1h), 1, 0.2);
}

TEST(Predictor, ReportsItsError) {
  core::Predictor predictor;
  for (const Duration expected : {1h, 4h, 4h, 16h}) predictor.learn(submitted(job("")), 1h, expected);

  EXPECT_EQ(predictor.error().jobs, 4);
  EXPECT_NEAR(predictor.error().median_factor, 4, 1e-9);
  EXPECT_EQ(predictor.error().within_2x, 0.25);
}

TEST(Learned, SurvivesARestartAndADamagedSnapshotIsIgnored) {
  Scenario s{nodes(1)};
  s.at(0s).submit(job("A").runs(1h));
  s.run_until(2h);
  const std::string snapshot = s.engine().learned(s.now());
  const auto jobs_known_from = [](const std::string& bytes) {
    core::Engine engine({}, kLiveDriver);
    engine.apply(Time(), LearnedRestored{bytes});
    return engine.prediction_error().jobs;
  };
  std::string flipped = snapshot;
  flipped[100] ^= 1;

  EXPECT_EQ(jobs_known_from(snapshot), 1);
  EXPECT_EQ(jobs_known_from(flipped), 0);
  EXPECT_EQ(jobs_known_from(snapshot.substr(0, 200)), 0);
}

}  // namespace
}  // namespace quoin
