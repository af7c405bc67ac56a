#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/engine.hpp"
#include "kube/cache/cache.hpp"

namespace quoin {

// One of a gang's pods, as the engine knows it.
struct RankedPod {
  JobId job;
  int attempt = 0;
  int rank = 0;
};

// The running scheduler, as the parts beside it see it: explanations, telemetry, health and the dashboard.
class KubeStage {
 public:
  virtual ~KubeStage() = default;

  [[nodiscard]] virtual Time now() = 0;
  [[nodiscard]] virtual Engine& engine() = 0;  // To ask, never to tell.
  virtual void tell(Event event) = 0;

  [[nodiscard]] virtual std::optional<NodeId> node_id(const std::string& name) const = 0;
  [[nodiscard]] virtual const std::string& node_name(NodeId id) const = 0;
  [[nodiscard]] virtual std::optional<RankedPod> seat_of(
      const std::string& pod_uid) const = 0;                                    // If it has one.
  [[nodiscard]] virtual std::vector<JobId> jobs() const = 0;                    // All that the engine has.
  [[nodiscard]] virtual std::vector<std::string> pods_of(JobId job) const = 0;  // Their uids.

  // Our pods that are not bound and not being bound, by uid, oldest first.
  [[nodiscard]] virtual std::vector<std::string> waiting_pods() const = 0;
  [[nodiscard]] virtual Explanation why_waiting(const std::string& pod_uid) = 0;

  // The observer hears each decision after it has been acted on.
  virtual void on_decision(std::function<void(const Decision&)> observer) = 0;
};

}  // namespace quoin
