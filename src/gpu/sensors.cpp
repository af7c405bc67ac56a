#include "gpu/sensors.hpp"

namespace quoin::inline gpu {

core::GpuSample sample_of(const CardReading& reading) {
  return {.uuid = reading.uuid,
          .collected = reading.collected,
          .sensors = {.utilization = reading.utilization,
                      .sm_active = reading.sm_active,
                      .tensor_active = reading.tensor_active,
                      .dram_active = reading.dram_active,
                      .watts = reading.watts,
                      .energy_millijoules = reading.energy_millijoules,
                      .memory_used = reading.memory_used}};
}

}  // namespace quoin::inline gpu
