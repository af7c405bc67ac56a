#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "gpu/gpu.hpp"
#include "gpu/sensors.hpp"

// Each source stamps its readings with the system's clock, and can be destroyed while a call hangs.
namespace quoin::inline gpu {

// Reads each card that is not skipped, on a thread for each. Fails if NVML cannot be loaded.
Result<std::unique_ptr<SensorSource>> nvml_source(const std::vector<Gpu>& gpus, Duration every);

// Scrapes a URL such as http://localhost:9400/metrics. Fails only if the URL is malformed.
Result<std::unique_ptr<SensorSource>> dcgm_exporter_source(const std::string& url, Duration every);

}  // namespace quoin::inline gpu
