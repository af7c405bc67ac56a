#pragma once

#include <memory>

#include "kube/pod_events.hpp"
#include "kube/scheduler.hpp"

namespace quoin::kube::inline status {

// Keeps `kubectl describe pod` saying why a pod waits and when it should start, and tells idle pods so.
class PodStatusWriter {
 public:
  PodStatusWriter(EventLoop& loop, ApiServer& api, Cache& cache, Scheduler& scheduler, NotifyPod notify,
                  Duration long_idle);
  PodStatusWriter(const PodStatusWriter&) = delete;
  PodStatusWriter& operator=(const PodStatusWriter&) = delete;
  ~PodStatusWriter();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace quoin::kube::inline status
