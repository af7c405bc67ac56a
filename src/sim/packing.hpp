#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/event.hpp"
#include "workload/pod_list.hpp"

namespace quoin::sim {

// By pod. Unset for one that did not fit.
using PodSeats = std::vector<std::optional<Seat>>;

// Offers each pod to the engine once, in order. The engine is told `mix`, but never which pod comes next.
PodSeats pack(const PodList& pods, const Cluster& cluster, std::vector<MixEntry> mix);

struct PackingFigures {
  double allocated = 0;  // A share of all GPU capacity.
  std::int64_t unplaced = 0;
  std::int64_t power_watts = 0;
};

struct PackingResult {
  struct Milestone {
    std::int64_t percent = 0;  // Of GPU capacity, that the pods so far have asked for.
    PackingFigures figures;
  };

  double arrived = 0;  // What all the pods asked for, as a share of GPU capacity.
  PackingFigures last;
  std::vector<Milestone> tenths;  // Each is taken just after the first pod that reaches it.
};

MilliGpus gpu_capacity(std::span<const NodeSpec> nodes);

// `nodes` must have a GPU.
PackingResult measure_packing(const PodList& pods, std::span<const NodeSpec> nodes, const PodSeats& seats);

}  // namespace quoin::sim
