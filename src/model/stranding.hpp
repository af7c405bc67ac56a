#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "base/units.hpp"

namespace quoin::inline model {

// What keeps waiting jobs from free GPU capacity. Where several do, the first counts.
enum class StrandCause {
  cpus,
  memory,
  needs,     // A named resource.
  slivers,   // What is left of a shared GPU is too small.
  topology,  // Whole GPUs are free, but not together.
};

constexpr std::array<std::string_view, 5> kStrandCauseNames = {"cpus", "memory", "needs", "slivers",
                                                               "topology"};

template <typename T>
using ByStrandCause = std::array<T, kStrandCauseNames.size()>;

struct NodeStranding {
  ByStrandCause<MilliGpus> gpus;
  bool fragmented = false;  // It is partly held, and a tighter packing of the same pods would spare it that.
};

struct Stranding {
  std::vector<NodeStranding> nodes;  // By id.
  bool jobs_wait = false;
};

}  // namespace quoin::inline model
