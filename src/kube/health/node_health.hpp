#pragma once

#include "kube/scheduler.hpp"
#include "kube/telemetry/gpu_feed.hpp"

namespace quoin::kube::inline health {

struct NodeHealthOptions {
  bool taint = false;
  KubeLog log;
};

// Call it once the engine has heard of the changed nodes.
using NoteNodeChanges = std::function<void(const CacheChanges&)>;

// Tells the engine of node conditions and Xids, and mirrors the engine's gates in a taint. The loop must not
// run again once the result is dropped.
[[nodiscard]] NoteNodeChanges watch_node_health(EventLoop& loop, ApiServer& api, Cache& cache,
                                                Scheduler& scheduler, GpuFeed& feed,
                                                const NodeHealthOptions& options);

}  // namespace quoin::kube::inline health
