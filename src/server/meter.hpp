#pragma once

#include "api/metrics.hpp"
#include "server/controller.hpp"

namespace quoin {

// Counts what the controller does, and reads the rest of the metrics from it.
class Meter {
 public:
  explicit Meter(Controller& controller);
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;

  [[nodiscard]] ClusterFigures read() const;

 private:
  Controller& controller_;
  Time started_;
  std::map<std::string, std::int64_t> job_events_;
};

}  // namespace quoin
