#pragma once

#include <vector>

#include "model/device_set.hpp"

namespace quoin::inline gpu {

// The nearest thing that two GPUs have in common on the PCIe tree.
enum class PcieDistance { board, one_switch, several_switches, host_bridge, numa_node, machine };

struct GpuPath {
  PcieDistance pcie = PcieDistance::machine;
  bool nvlink = false;
};

using GpuPaths = std::vector<std::vector<GpuPath>>;  // By both device numbers.

// For NodeSpec::gpu_links. NVLink peers share more sets than any two GPUs that only PCIe joins. A set that
// holds every GPU would tell nothing, and is left out.
std::vector<DeviceSet> link_sets(const GpuPaths& paths);

}  // namespace quoin::inline gpu
