#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/cluster.hpp"
#include "model/ids.hpp"

// What the engine tells people about its state.
namespace quoin::inline model {

struct NodeSummary {
  NodeId id;
  NodeSpec spec;
  NodeState state = NodeState::ready;
  MilliGpus gpus_held;
  MilliCpus cpus_held;
  Bytes memory_held;
  Bytes gpu_memory_held;  // Of all its GPUs together.
  std::vector<Gate> gates;
};

// Figures include the queues below it.
struct QueueSummary {
  QueueSpec spec;
  int depth = 0;
  MilliGpus gpus_held;
  std::int64_t jobs_waiting = 0;
  MilliGpus gpus_wanted;
  // GPU-hours in the fair-share window. What was owed is its part of what all queues received, going by
  // guarantees and then by weights.
  double hours_received = 0;
  double hours_owed = 0;
};

// A user has as many jobs waiting in a queue as it allows, or too many to add some more.
struct TooManyWaiting {
  std::string queue;
  std::string user;
  int waiting = 0;
  int more = 0;
  int allowed = 0;
};

// A health check that has gated so much of the cluster that it may gate no more for now.
struct OpenBreaker {
  GateCause cause = GateCause::xid;  // `slow` stands for all probes.
  int xid = 0;
  std::string check;  // Empty if no gate of it is left.
  int gpus_gated = 0;
  int gpus = 0;
  Duration window{};
};

// How far the median forecast was from the run time, over the jobs that have ended. Both are to the nearest
// √2.
struct PredictionError {
  std::int64_t jobs = 0;
  double median_factor = 1;
  double within_2x = 0;  // A share of the jobs.
};

}  // namespace quoin::inline model
