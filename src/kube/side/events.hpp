#pragma once

#include <memory>
#include <string>

#include "kube/client/api_server.hpp"
#include "kube/pod_events.hpp"

namespace quoin {

// Writes Kubernetes events, behind everything urgent. A notice that a pod has lately had is not repeated, and
// in a flood the oldest are dropped.
class KubeEvents {
 public:
  KubeEvents(ApiServer& api, std::string instance);
  KubeEvents(const KubeEvents&) = delete;
  KubeEvents& operator=(const KubeEvents&) = delete;
  ~KubeEvents();

  void notify(const KubePod& pod, const PodNotice& notice);

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

}  // namespace quoin
