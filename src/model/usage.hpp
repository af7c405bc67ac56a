#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "model/cluster.hpp"

namespace quoin::inline model {

// What one pod is measured to be doing.
struct Reading {
  MilliGpus level;                  // Of the busiest of its GPUs, before any sharing.
  std::optional<Bytes> gpu_memory;  // On the fullest of them.
  NamedAmounts uses;
  bool spinning = false;  // Its GPUs are occupied but compute nothing, as when they wait for a dead peer.

  bool operator==(const Reading&) const = default;
};

enum class Activity { unknown, busy, idle, starved, hung };

struct UsageVerdict {
  Activity activity = Activity::unknown;
  std::string starved_by;
  std::optional<Time> idle_since;
};

// Jobs of one user and name that ask for more of something than they were ever seen to use.
struct Oversized {
  std::string user;
  std::string name;
  std::string resource;  // "gpus", "gpu_memory" in GiB, or a named resource.
  double asked = 0;      // For each pod, by the latest of them.
  double peak = 0;
  double unit_hours = 0;   // What right-sizing would have freed.
  double share_freed = 0;  // The same, as a part of what they held.
};

// What measured use has shown since the engine began. Under `observe`, it is what would have been done.
struct UsageFindings {
  double lendable_gpu_seconds = 0;
  std::int64_t reclaimable_jobs = 0;
  double reclaimable_gpu_seconds = 0;  // That such jobs went on holding, idle, past `reclaim_after`.
  std::vector<Oversized> oversized;    // By resource, and then the most wasteful first.
};

}  // namespace quoin::inline model
