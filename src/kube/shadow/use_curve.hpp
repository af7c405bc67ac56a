#pragma once

#include <vector>

#include "workload/trace.hpp"

namespace quoin::kube::inline shadow {

// How busy a job has kept its GPUs, in a bounded number of steps however long it runs.
struct UseCurve {
  static constexpr std::size_t kMostSteps = 48;

  struct Step {
    Time until;
    MilliGpus level;
  };

  std::vector<Step> steps;  // The first reaches back without limit.

  // It was this busy from the end of the last step until then.
  void extend(Time until, MilliGpus level);
  // Empty if it was fully busy throughout.
  [[nodiscard]] std::vector<UsagePhase> phases(Time start, Time end) const;
};

}  // namespace quoin::kube::inline shadow
