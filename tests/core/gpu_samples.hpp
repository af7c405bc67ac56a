#pragma once

#include <string>

#include "core/telemetry/telemetry_filter.hpp"

namespace quoin {

constexpr GpuWatts kSampledGpuWatts{.idle = 70, .full = 700};

// Sensors that agree with each other.
inline core::GpuSensors sensors_at(double utilization) {
  return {.utilization = utilization,
          .sm_active = 0.8 * utilization,
          .tensor_active = 0.5 * utilization,
          .dram_active = 0.4 * utilization,
          .watts = 70 + 550 * utilization,
          .memory_used = gibibytes(20)};
}

// From a source that is alive, so its energy counter moves.
inline core::GpuSample live_sample(const std::string& uuid, Duration time, core::GpuSensors sensors) {
  sensors.energy_millijoules = 70 * time.count();
  return {.uuid = uuid, .collected = Time(time), .sensors = sensors};
}

}  // namespace quoin
