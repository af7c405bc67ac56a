#include "gpu/links.hpp"

#include <set>

namespace quoin::inline gpu {
namespace {

constexpr int kPcieTiers = static_cast<int>(PcieDistance::machine);

// GPUs that are all joined to each other, and to no more, make one set. In a mesh, each joined pair is one.
std::set<DeviceSet> joined_groups(const GpuPaths& paths, const auto& joins) {
  const int count = static_cast<int>(paths.size());
  std::vector<DeviceSet> reach(count);
  for (int from = 0; from < count; ++from) {
    for (int to = 0; to < count; ++to) {
      if (from == to || joins(paths[from][to])) reach[from].insert(to);
    }
  }
  std::set<DeviceSet> groups;
  for (int from = 0; from < count; ++from) {
    bool closed = true;
    for (const int to : reach[from]) closed = closed && reach[to] == reach[from];
    for (const int to : reach[from] - DeviceSet{from})
      groups.insert(closed ? reach[from] : DeviceSet{from, to});
  }
  groups.erase(DeviceSet::first(count));
  return groups;
}

}  // namespace

std::vector<DeviceSet> link_sets(const GpuPaths& paths) {
  std::vector<DeviceSet> sets;
  for (int tier = 0; tier < kPcieTiers; ++tier) {
    const auto within_tier = [&](GpuPath path) { return static_cast<int>(path.pcie) <= tier; };
    for (const DeviceSet group : joined_groups(paths, within_tier)) sets.push_back(group);
  }
  for (const DeviceSet group : joined_groups(paths, [](GpuPath path) { return path.nvlink; })) {
    sets.insert(sets.end(), kPcieTiers + 1, group);
  }
  return sets;
}

}  // namespace quoin::inline gpu
