#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/telemetry/gpu_sample.hpp"
#include "model/event.hpp"

namespace quoin::core::inline telemetry {

// Stands between raw sensors and the engine. A pod has a reading only while each of its GPUs has a recent
// sample that can be believed, and a reading never understates. A GPU that several pods hold counts in full
// for each, unless its sample has their parts.
class TelemetryFilter {
 public:
  using PodKey = SampledPod;
  struct HeldGpu {
    std::string uuid;
    std::optional<GpuWatts> rated;
  };
  // Of all a pod's GPUs together.
  struct GpuUse {
    double gpus = 0;
    std::optional<Bytes> memory;
    std::string_view signal;
  };

  // The default spans three refreshes of dcgm-exporter.
  explicit TelemetryFilter(Duration stale_after = 90s) : stale_after_(stale_after) {}

  // What was measured before `now` says nothing about this pod.
  void watch(Time now, PodKey pod, std::vector<HeldGpu> gpus);
  void forget(PodKey pod) { pods_.erase(pod); }
  void add(GpuSample sample);

  // The readings that changed enough to matter. Call after each batch of samples, and at next_expiry().
  [[nodiscard]] std::vector<PodMeasured> changes(Time now);
  // When a reading would go stale if nothing new came. kNever if there is none.
  [[nodiscard]] Time next_expiry() const;

  // For people, and so not rounded.
  [[nodiscard]] const GpuSample* current(Time now, const std::string& uuid) const;  // Null if it is stale.
  [[nodiscard]] std::optional<GpuUse> gpu_use(Time now, PodKey pod) const;

 private:
  struct Source {
    GpuSample latest;
    std::optional<Time> measured;  // Unset until a second sample shows that the source is alive.
  };
  struct Watch {
    Time since;
    std::vector<HeldGpu> gpus;
    std::optional<Reading> told;
  };

  [[nodiscard]] const GpuSample* current_sample(Time now, const Watch& watch, const HeldGpu& gpu) const;
  [[nodiscard]] std::optional<Reading> reading_of(Time now, PodKey pod, const Watch& watch) const;

  Duration stale_after_;
  std::map<std::string, Source> sources_;  // By UUID.
  std::map<PodKey, Watch> pods_;
};

}  // namespace quoin::core::inline telemetry
