#pragma once

#include <span>

#include "core/engine.hpp"
#include "sim/history.hpp"
#include "workload/trace.hpp"

namespace quoin::sim {

// How much a job is slowed by being spread wider than an empty cluster would have required.
class StretchModel {
 public:
  explicit StretchModel(const Cluster& cluster);

  // 1 for a placement that could not be tighter, and less for a looser one.
  [[nodiscard]] double pace(const TraceJob& job, std::span<const PodRecord> pods);

 private:
  [[nodiscard]] double stretch_of(std::span<const PodRecord> pods) const;

  const Cluster& cluster_;
  core::Engine empty_cluster_;  // At the default settings, so that every policy is held to the same best.
};

}  // namespace quoin::sim
