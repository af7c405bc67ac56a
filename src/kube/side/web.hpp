#pragma once

#include <memory>
#include <string>

#include "kube/side/gpu_feed.hpp"
#include "kube/stage.hpp"

namespace quoin {

// Serves /healthz to anyone, and /metrics and the read-only dashboard to those who have the token.
class KubeWeb {
 public:
  // Throws InputError if `listen` is not HOST:PORT.
  KubeWeb(EventLoop& loop, const std::string& listen, const Cluster& cluster, KubeWorld& world, GpuFeed& feed,
          KubeLog log);
  KubeWeb(const KubeWeb&) = delete;
  KubeWeb& operator=(const KubeWeb&) = delete;
  ~KubeWeb();

  void show(KubeStage* stage);  // Null while this process does not schedule.

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

}  // namespace quoin
