#pragma once

#include <memory>

#include "kube/telemetry/gpu_feed.hpp"
#include "kube/stage.hpp"

namespace quoin {

// Tells the engine what pods use and which nodes are unwell, and mirrors its gates in a taint.
class NodeHealthController {
 public:
  struct Options {
    bool taint = false;
    KubeLog log;
  };

  NodeHealthController(EventLoop& loop, ApiServer& api, KubeCache& cache, KubeStage& stage, GpuFeed& feed,
              Options options);
  NodeHealthController(const NodeHealthController&) = delete;
  NodeHealthController& operator=(const NodeHealthController&) = delete;
  ~NodeHealthController();

  // Call once the engine has heard of these nodes.
  void note(const CacheChanges& changes);

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

}  // namespace quoin
