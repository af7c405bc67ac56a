#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kube/cache/cache.hpp"
#include "model/usage.hpp"

namespace quoin::kube::inline telemetry {

// What pods' GPUs are doing, from dcgm-exporter: directly, or through Prometheus.
class GpuFeed {
 public:
  struct Options {
    std::vector<std::string> exporters;  // URLs.
    std::optional<std::string> prometheus;
    Duration every = 15s;
    KubeLog log = [](const std::string&) {};
    Duration stale_after = 90s;  // Three refreshes of dcgm-exporter.
  };

  struct PodUse {
    std::string uid;
    std::optional<Reading> reading;  // Unset: it is no longer known.
    std::string signal;
    int gpus = 0;
    double gpus_used = 0;  // By `signal`, and not rounded.
  };

  struct NodeXid {
    std::string node;
    int device = 0;
    int xid = 0;
  };

  // Throws InputError if a URL is malformed. With none, it does nothing.
  GpuFeed(EventLoop& loop, const Cache& cache, Options options);
  GpuFeed(const GpuFeed&) = delete;
  GpuFeed& operator=(const GpuFeed&) = delete;
  ~GpuFeed();

  // Each may have several observers. A pod's use is told again in every round while it is known, and once
  // when it stops being so.
  void on_use(std::function<void(const PodUse&)> observer);
  void on_xid(std::function<void(const NodeXid&)> observer);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace quoin::kube::inline telemetry
