#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/overview.hpp"
#include "kube/telemetry/gpu_feed.hpp"
#include "kube/stage.hpp"

namespace quoin {

// The running scheduler, in the terms of `quoin serve`'s API.
struct StageViews {
  KubeStage& stage;
  const KubeCache& cache;
  const std::map<std::string, GpuFeed::PodUse>& uses;  // By uid.

  // Which card a pod has is not known, so a node's pods fill its GPUs from the first.
  [[nodiscard]] std::vector<NodeView> nodes() const;
  [[nodiscard]] JobView job(const Job& job) const;
  [[nodiscard]] WhyView why(const Job& job) const;
  [[nodiscard]] OverviewFacts overview(const std::vector<Level>& levels) const;
};

}  // namespace quoin
