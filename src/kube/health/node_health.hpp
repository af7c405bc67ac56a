#pragma once

#include <memory>

#include "kube/scheduler.hpp"
#include "kube/telemetry/gpu_feed.hpp"

namespace quoin::kube::inline health {

// Tells the engine of node conditions and Xids, and mirrors the engine's gates in a taint.
class NodeHealthController {
 public:
  struct Options {
    bool taint = false;
    KubeLog log;
  };

  NodeHealthController(EventLoop& loop, ApiServer& api, Cache& cache, Scheduler& scheduler, GpuFeed& feed,
                       Options options);
  NodeHealthController(const NodeHealthController&) = delete;
  NodeHealthController& operator=(const NodeHealthController&) = delete;
  ~NodeHealthController();

  // Call once the engine has heard of these nodes.
  void note(const CacheChanges& changes);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace quoin::kube::inline health
