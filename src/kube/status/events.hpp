#pragma once

#include <memory>
#include <string>

#include "kube/client/api_server.hpp"
#include "kube/pod_events.hpp"

namespace quoin::kube::inline status {

// Writes Kubernetes events at low priority. A pod's recent event is not repeated, and when too many are
// queued the oldest are dropped.
class KubeEvents {
 public:
  KubeEvents(ApiServer& api, const std::string& instance);
  KubeEvents(const KubeEvents&) = delete;
  KubeEvents& operator=(const KubeEvents&) = delete;
  ~KubeEvents();

  void notify(const KubePod& pod, const PodNotice& notice);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace quoin::kube::inline status
