#include <gmock/gmock.h>

#include "gpu_samples.hpp"
#include "support/scenario.hpp"

namespace quoin {
namespace {

std::string uuid_of_card(int device) { return "GPU-" + std::to_string(device); }

// One job on a cluster that reclaims, whose readings come from a monitor through the filter.
class MonitoredJob {
 public:
  // What the monitor says of the card behind this device file.
  using Monitor = std::function<std::optional<core::GpuSample>(int device, Duration time)>;

  MonitoredJob(int gpus, Monitor monitor) : scenario_(reclaiming_cluster()), monitor_(std::move(monitor)) {
    scenario_.at(0s).submit(job("A").gpus(gpus).checkpoints_every(10min));
    scenario_.run_until(0s);
    std::vector<core::TelemetryFilter::HeldGpu> held;
    for (const int device : story().seats.at(0).devices)
      held.push_back({uuid_of_card(device), kSampledGpuWatts});
    filter_.watch(scenario_.now(), {story().id, 1, 0}, held);
    for (Duration time = 0s; time <= 1h; time += 10s) scenario_.at(time).act([this, time] { collect(time); });
  }

  Activity activity_at(Duration time) {
    scenario_.run_until(time);
    return scenario_.engine().usage(story().id).activity;
  }
  [[nodiscard]] const Story& story() const { return scenario_["A"]; }

 private:
  static Cluster reclaiming_cluster() {
    Cluster cluster = cluster_of({nodes(1)});
    cluster.rules.settings.usage = UsageMode::reclaim;
    cluster.rules.settings.reclaim_after = 600s;
    cluster.rules.settings.health = false;
    return cluster;
  }

  void collect(Duration time) {
    for (const int device : {1, 2, 3, 4, 5, 6, 0, 7}) {  // In the monitor's own order.
      if (const auto sample = monitor_(device, time)) filter_.add(*sample);
    }
    for (const PodMeasured& event : filter_.changes(Time(time))) scenario_.tell(event);
  }

  Scenario scenario_;
  Monitor monitor_;
  core::TelemetryFilter filter_;
};

MonitoredJob::Monitor reading_always(core::GpuSensors sensors) {
  return [=](int device, Duration time) { return live_sample(uuid_of_card(device), time, sensors); };
}

MonitoredJob::Monitor busy_but_for_a_spell_of(const MonitoredJob::Monitor& spell) {
  return [=](int device, Duration time) {
    return (time >= 300s && time < 3000s ? spell : reading_always(sensors_at(1)))(device, time);
  };
}

TEST(SensorFaults, BadReadingsAreUnknownAndNeverReclaim) {
  const std::map<std::string, MonitoredJob::Monitor> spells = {
      {"absent", [](int, Duration) { return std::nullopt; }},
      {"blank", reading_always({.utilization = 1.4e14})},
      {"stale",
       [](int device, Duration time) {
         core::GpuSample lull = live_sample(uuid_of_card(device), 300s, sensors_at(0));
         lull.collected = Time(time);
         return lull;
       }},
      {"contradictory", reading_always({.utilization = 0.99, .sm_active = 0})},
  };
  for (const auto& [name, spell] : spells) {
    SCOPED_TRACE(name);
    MonitoredJob run(8, busy_but_for_a_spell_of(spell));
    EXPECT_EQ(run.activity_at(290s), Activity::busy);
    EXPECT_EQ(run.activity_at(400s), Activity::unknown);
    EXPECT_EQ(run.activity_at(2990s), Activity::unknown);
    EXPECT_EQ(run.activity_at(1h), Activity::busy);
    EXPECT_THAT(run.story().stops, testing::IsEmpty());
  }
}

TEST(SensorFaults, AJobThatIsTrulyIdleIsReclaimed) {
  MonitoredJob run(8, busy_but_for_a_spell_of(reading_always(sensors_at(0))));
  EXPECT_EQ(run.activity_at(890s), Activity::idle);
  EXPECT_THAT(run.story().stops, testing::IsEmpty());
  run.activity_at(900s);
  EXPECT_THAT(run.story().stops, testing::ElementsAre(testing::Pair(900s, StopCause::reclaimed)));
}

TEST(SensorFaults, UnknownTimeNeverCountsTowardTheWindow) {
  MonitoredJob run(8, [](int device, Duration time) {
    return reading_always(time >= 500s && time < 1000s ? core::GpuSensors() : sensors_at(0))(device, time);
  });
  EXPECT_EQ(run.activity_at(1090s), Activity::idle);
  EXPECT_THAT(run.story().stops, testing::IsEmpty());
}

TEST(SensorFaults, ASpinningJobIsHungAndKeepsItsGpus) {
  MonitoredJob run(8, reading_always({.utilization = 1, .tensor_active = 0, .dram_active = 0, .watts = 90}));
  EXPECT_EQ(run.activity_at(1h), Activity::hung);
  EXPECT_THAT(run.story().stops, testing::IsEmpty());
}

TEST(SensorFaults, ReadingsAreMatchedByUuidAndNeverByPosition) {
  for (const bool listed : {true, false}) {
    MonitoredJob run(1, [=](int device, Duration time) {
      return device == 0 && !listed ? std::nullopt
                                    : reading_always(sensors_at(device == 0 ? 1 : 0))(device, time);
    });
    ASSERT_EQ(run.story().seats.at(0).devices, DeviceSet({0}));
    EXPECT_EQ(run.activity_at(1h), listed ? Activity::busy : Activity::unknown);
    EXPECT_THAT(run.story().stops, testing::IsEmpty());
  }
}

}  // namespace
}  // namespace quoin
