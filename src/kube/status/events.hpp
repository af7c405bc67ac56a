#pragma once

#include <deque>
#include <functional>
#include <string>
#include <unordered_map>

#include "kube/cache/objects.hpp"
#include "kube/client/api_server.hpp"

namespace quoin::kube::inline status {

// A Kubernetes event about a pod, for `kubectl describe`.
struct PodNotice {
  std::string reason;  // In CamelCase.
  std::string note;
  bool warning = false;
};

using NotifyPod = std::function<void(const KubePod& pod, const PodNotice& notice)>;

// Writes Kubernetes events at low priority. A pod's recent event is not repeated, and when too many are
// queued the oldest are dropped.
class KubeEvents {
 public:
  KubeEvents(ApiServer& api, const std::string& instance);
  KubeEvents(const KubeEvents&) = delete;
  KubeEvents& operator=(const KubeEvents&) = delete;

  void notify(const KubePod& pod, const PodNotice& notice);

 private:
  struct Told {
    std::size_t note = 0;  // Its hash.
    Time when;
  };
  struct Unsent {
    std::size_t topic = 0;
    KubeRequest request;
  };

  bool is_news(std::size_t topic, const Told& now);
  void forget(std::size_t topic);
  KubeRequest request_for(const KubePod& pod, const PodNotice& notice, Time now);
  void send_some();

  ApiServer& api_;
  std::string instance_;
  std::unordered_map<std::size_t, Told> recent_, older_;  // By topic: a pod and a reason.
  std::deque<Unsent> warnings_, others_;  // Apart, so that routine news crowds out no warning.
  int in_flight_ = 0;
  std::int64_t serial_ = 0;
};

}  // namespace quoin::kube::inline status
