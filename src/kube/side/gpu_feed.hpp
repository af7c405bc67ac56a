#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kube/world/world.hpp"
#include "model/usage.hpp"

namespace quoin {

// What pods' GPUs are doing, from dcgm-exporter: directly, or through Prometheus.
class GpuFeed {
 public:
  struct Options {
    std::vector<std::string> exporters;  // URLs.
    std::optional<std::string> prometheus;
    Duration every = 15s;
    KubeLog log;
  };

  struct PodUse {
    std::string uid;
    std::optional<Reading> reading;  // Unset: it is no longer known.
    std::string signal;
  };

  struct NodeXid {
    std::string node;
    int device = 0;
    int xid = 0;
  };

  // Throws InputError if a URL is malformed. With none, it does nothing.
  GpuFeed(EventLoop& loop, const KubeWorld& world, Options options);
  GpuFeed(const GpuFeed&) = delete;
  GpuFeed& operator=(const GpuFeed&) = delete;
  ~GpuFeed();

  // Each may have several observers, which must outlive the feed's last round. A pod's use is told in every
  // round while it is known, and once when it stops being so.
  void on_use(std::function<void(const PodUse&)> observer);
  void on_xid(std::function<void(const NodeXid&)> observer);

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

}  // namespace quoin
