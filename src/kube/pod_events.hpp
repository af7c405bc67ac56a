#pragma once

#include <functional>
#include <string>

#include "kube/cache/objects.hpp"

namespace quoin::kube {

// A Kubernetes event about a pod, for `kubectl describe`.
struct PodNotice {
  std::string reason;  // In CamelCase.
  std::string note;
  bool warning = false;
};

using NotifyPod = std::function<void(const KubePod& pod, const PodNotice& notice)>;

}  // namespace quoin::kube
