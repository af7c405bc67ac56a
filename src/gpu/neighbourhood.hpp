#pragma once

#include <optional>
#include <vector>

#include "gpu/gpu.hpp"
#include "model/device_set.hpp"

namespace quoin::inline gpu {

// The part of a machine that is next to some GPUs, in the kernel's numbers and in rising order.
struct Neighbourhood {
  std::vector<int> cpus;
  std::vector<int> numa_nodes;

  bool operator==(const Neighbourhood&) const = default;
};

// By device number, from hwloc, with only the CPUs that this process may use. A card has none if its place is
// unknown, or if the whole machine is equally near.
std::vector<Neighbourhood> find_neighbourhoods(const std::vector<Gpu>& gpus);

// Where to pin a pod. The GPUs of a neighbourhood have equal parts of its CPUs, and a pod that asks for more
// than its GPUs' parts is not pinned. So the pods that are pinned together never crowd each other.
std::optional<Neighbourhood> pinning_for(const std::vector<Neighbourhood>& neighbourhoods, DeviceSet devices,
                                         MilliGpus gpus, MilliCpus cpus);

}  // namespace quoin::inline gpu
