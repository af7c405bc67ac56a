#pragma once

#include <memory>

#include "kube/side/gpu_feed.hpp"
#include "kube/stage.hpp"

namespace quoin {

// Tells the engine what pods use and which nodes are unwell, and mirrors its gates in a taint.
class ClusterCare {
 public:
  struct Options {
    bool taint = false;
    KubeLog log;
  };

  ClusterCare(EventLoop& loop, ApiServer& api, KubeWorld& world, KubeStage& stage, GpuFeed& feed,
              Options options);
  ClusterCare(const ClusterCare&) = delete;
  ClusterCare& operator=(const ClusterCare&) = delete;
  ~ClusterCare();

  // Call once the engine has heard of these nodes.
  void note(const WorldChanges& changes);

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

}  // namespace quoin
