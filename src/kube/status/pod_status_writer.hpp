#pragma once

#include "kube/scheduler.hpp"
#include "kube/status/events.hpp"

namespace quoin::kube::inline status {

// Keeps `kubectl describe pod` saying why a pod waits and when it should start, and tells idle pods so.
// The loop must not run again once the subscription is dropped.
[[nodiscard]] Subscription write_pod_statuses(EventLoop& loop, ApiServer& api, Cache& cache,
                                              Scheduler& scheduler, NotifyPod notify, Duration long_idle);

}  // namespace quoin::kube::inline status
