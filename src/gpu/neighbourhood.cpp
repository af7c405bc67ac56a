#include "gpu/neighbourhood.hpp"

#include <hwloc.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <set>

namespace quoin::inline gpu {
namespace {

using HwlocTopology = std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)>;

// hwloc's plugins would load OpenCL and X11, and the kernel already tells all that is needed.
hwloc_topology_t topology_without_plugins() {
  constexpr const char* kPlugins = "HWLOC_PLUGINS_PATH";
  const bool was_set = std::getenv(kPlugins) != nullptr;
  if (!was_set) setenv(kPlugins, "", 1);
  hwloc_topology_t topology = nullptr;
  const bool made = hwloc_topology_init(&topology) == 0;
  if (!was_set) unsetenv(kPlugins);
  return made ? topology : nullptr;
}

std::vector<int> members_of(hwloc_const_bitmap_t set) {
  std::vector<int> members;
  const int last = hwloc_bitmap_last(set);
  for (int member = 0; member <= last; ++member) {
    if (hwloc_bitmap_isset(set, member) != 0) members.push_back(member);
  }
  return members;
}

std::vector<int> usable_cpus_in(hwloc_const_cpuset_t set) {
  std::vector<int> cpus = members_of(set);
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    std::erase_if(cpus, [&](int cpu) { return !CPU_ISSET(cpu, &allowed); });
  }
  return cpus;
}

}  // namespace

std::vector<Neighbourhood> find_neighbourhoods(const std::vector<Gpu>& gpus) {
  std::vector<Neighbourhood> found(gpus.size());
  const HwlocTopology topology(topology_without_plugins(), hwloc_topology_destroy);
  if (!topology) return found;
  hwloc_topology_set_type_filter(topology.get(), HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
  if (hwloc_topology_load(topology.get()) != 0) return found;
  const std::vector<int> everywhere = usable_cpus_in(hwloc_get_root_obj(topology.get())->cpuset);
  for (std::size_t device = 0; device < gpus.size(); ++device) {
    const std::optional<PciAddress>& pci = gpus[device].pci;
    hwloc_obj* card =
        pci ? hwloc_get_pcidev_by_busid(topology.get(), pci->domain, pci->bus, pci->device, 0) : nullptr;
    if (card == nullptr) continue;
    const hwloc_obj* above = hwloc_get_non_io_ancestor_obj(topology.get(), card);
    std::vector<int> cpus = usable_cpus_in(above->cpuset);
    if (!cpus.empty() && cpus != everywhere) found[device] = {std::move(cpus), members_of(above->nodeset)};
  }
  return found;
}

std::optional<Neighbourhood> pinning_for(const std::vector<Neighbourhood>& neighbourhoods, DeviceSet devices,
                                         MilliGpus gpus, MilliCpus cpus) {
  if (devices.empty()) return std::nullopt;
  const MilliGpus of_each = gpus > MilliGpus() ? std::min(gpus, kOneGpu) : kOneGpu;
  std::set<int> near_cpus;
  std::set<int> near_nodes;
  MilliCpus due;
  for (const int device : devices) {
    if (device >= std::ssize(neighbourhoods) || neighbourhoods[device].cpus.empty()) return std::nullopt;
    const Neighbourhood& near = neighbourhoods[device];
    near_cpus.insert(near.cpus.begin(), near.cpus.end());
    near_nodes.insert(near.numa_nodes.begin(), near.numa_nodes.end());
    const std::int64_t parts = std::ranges::count(neighbourhoods, near) * kOneGpu.count();
    due += (whole_cpus(std::ssize(near.cpus)) * of_each.count() + MilliCpus(parts - 1)) / parts;
  }
  if (cpus > std::min(due, whole_cpus(std::ssize(near_cpus)))) return std::nullopt;
  return Neighbourhood{{near_cpus.begin(), near_cpus.end()}, {near_nodes.begin(), near_nodes.end()}};
}

}  // namespace quoin::inline gpu
