#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "gpu/gpu.hpp"
#include "gpu/links.hpp"

namespace quoin::inline gpu {
namespace nvml {
class Library;
}

// NVIDIA's management library. It is loaded at run time, so that Quoin starts on a machine without a driver.
class Nvml {
 public:
  static Result<Nvml> load(const std::string& library = "libnvidia-ml.so.1");

  // The cards that this process may use, numbered as CUDA_DEVICE_ORDER=PCI_BUS_ID numbers them. One
  // that is in MIG mode, or cannot be read, keeps its place and is marked as skipped.
  [[nodiscard]] Result<std::vector<Gpu>> gpus() const;
  // Between those cards. Two of which the driver will not tell count as far apart.
  [[nodiscard]] Result<GpuPaths> paths() const;

 private:
  explicit Nvml(std::shared_ptr<const nvml::Library> library) : library_(std::move(library)) {}

  std::shared_ptr<const nvml::Library> library_;
};

}  // namespace quoin::inline gpu
