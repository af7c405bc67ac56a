#include "kube/shadow/use_curve.hpp"

#include <algorithm>
#include <cmath>

namespace quoin::kube::inline shadow {
namespace {

// Averages the two neighbours that add the least squared error, so that long idle spells outlast noise.
void merge_likest_steps(std::vector<UseCurve::Step>& steps) {
  const auto seconds = [&](std::size_t at) { return in_seconds(steps[at].until - steps[at - 1].until); };
  const auto share_of_first = [&](std::size_t at) { return seconds(at) / (seconds(at) + seconds(at + 1)); };
  const auto rise = [&](std::size_t at) {
    return static_cast<double>((steps[at + 1].level - steps[at].level).count());
  };
  const auto error = [&](std::size_t at) {
    return rise(at) * rise(at) * share_of_first(at) * seconds(at + 1);
  };
  std::size_t best = 1;
  for (std::size_t at = 2; at + 1 < steps.size(); ++at) {
    if (error(at) < error(best)) best = at;
  }
  steps[best + 1].level -= MilliGpus(std::llround(rise(best) * share_of_first(best)));
  steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(best));
}

}  // namespace

void UseCurve::extend(Time until, MilliGpus level) {
  if (!steps.empty() && until <= steps.back().until) return;
  if (!steps.empty() && steps.back().level == level) steps.pop_back();
  steps.push_back({until, level});
  if (steps.size() > kMostSteps) merge_likest_steps(steps);
}

std::vector<UsagePhase> UseCurve::phases(Time start, Time end) const {
  std::vector<UsagePhase> result;
  for (const Step& step : steps) {
    const Time until = &step == &steps.back() ? end : std::min(step.until, end);
    if (until <= start) continue;
    result.push_back({until - start, step.level});
    start = until;
  }
  if (result.size() == 1 && result.front().level == kOneGpu) result.clear();
  return result;
}

}  // namespace quoin::kube::inline shadow
