#pragma once

#include <memory>
#include <string>

#include "kube/telemetry/gpu_feed.hpp"
#include "kube/stage.hpp"

namespace quoin {

// Serves /healthz to anyone, and /metrics and the read-only dashboard to those who have the token.
class StatusServer {
 public:
  // Throws InputError if `listen` is not HOST:PORT.
  StatusServer(EventLoop& loop, const std::string& listen, const Cluster& cluster, KubeCache& cache, GpuFeed& feed,
          KubeLog log);
  StatusServer(const StatusServer&) = delete;
  StatusServer& operator=(const StatusServer&) = delete;
  ~StatusServer();

  void show(KubeStage* stage);  // Null while this process does not schedule.

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

}  // namespace quoin
