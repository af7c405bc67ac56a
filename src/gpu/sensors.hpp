#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/time.hpp"
#include "base/units.hpp"
#include "core/telemetry/gpu_sample.hpp"
#include "gpu/gpu.hpp"

// What a source says of one card, unchecked. Whatever it does not support is left unset, and is never a
// fault.
namespace quoin::inline gpu {

// What readings are stamped with: Unix time, but for steps of the wall clock since this process started.
// After a step back, every new reading would pass for an old one.
Time reading_time();

struct GpuProcess {
  pid_t pid = 0;
  std::optional<Bytes> memory;
  std::optional<double> utilization;  // From 0 to 1.
  bool graphics = false;
};

struct GpuCondition {
  std::optional<std::int64_t> uncorrected_ecc_errors;  // Since the driver was loaded.
  std::optional<bool> remap_pending;
  std::optional<bool> remap_failed;
  std::optional<std::uint64_t> throttle_reasons;  // NVML's bits.
  std::optional<int> last_xid;                    // From a source that has no events.
  std::string fault;                              // Such as "it has fallen off the bus".
  std::string fabric_trouble;                     // Why CUDA cannot start on it, for now.
  bool inforom_corrupted = false;
};

struct CardReading {
  std::string uuid;
  Time collected;
  // From 0 to 1.
  std::optional<double> utilization;
  std::optional<double> sm_active;
  std::optional<double> tensor_active;
  std::optional<double> dram_active;

  std::optional<Bytes> memory_used;
  std::optional<double> watts;
  std::optional<std::int64_t> energy_millijoules;
  std::optional<int> sm_megahertz;
  std::optional<int> celsius;
  std::optional<std::vector<GpuProcess>> processes;  // Unset: the source cannot tell.
  GpuCondition condition;
};

core::GpuSample sample_of(const CardReading& reading);

struct CardXid {
  std::string uuid;
  int xid = 0;
};

struct SensorNews {
  std::vector<CardReading> readings;  // Each card's latest, if it has a new one.
  std::vector<CardXid> xids;
};

// Reads on threads of its own, since a call can hang on a sick card, and can be destroyed while one does. It
// stamps its readings with the system's clock.
class SensorSource {
 public:
  virtual ~SensorSource() = default;

  // What has come since the last call. It never blocks.
  virtual SensorNews take_news() = 0;
};

// Reads each card that is not skipped, on a thread for each. Fails if NVML cannot be loaded.
Result<std::unique_ptr<SensorSource>> nvml_source(const std::vector<Gpu>& gpus, Duration every);

// Scrapes a URL such as http://localhost:9400/metrics. Fails only if the URL is malformed.
Result<std::unique_ptr<SensorSource>> dcgm_exporter_source(const std::string& url, Duration every);

}  // namespace quoin::inline gpu
