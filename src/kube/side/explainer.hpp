#pragma once

#include <memory>

#include "kube/pod_events.hpp"
#include "kube/stage.hpp"

namespace quoin {

// Keeps `kubectl describe pod` saying why a pod waits and when it should start, and tells idle pods so.
class Explainer {
 public:
  Explainer(EventLoop& loop, ApiServer& api, KubeWorld& world, KubeStage& stage, NotifyPod notify,
            Duration long_idle = Settings().reclaim_after);
  Explainer(const Explainer&) = delete;
  Explainer& operator=(const Explainer&) = delete;
  ~Explainer();

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

}  // namespace quoin
