#include "sim/stranding_sampler.hpp"

#include <algorithm>

namespace quoin::sim {
namespace {

constexpr int kStrandingSamples = 1000;

}  // namespace

StrandingSampler::StrandingSampler(const Trace& trace) : exact_(std::ssize(trace.jobs) <= kStrandingSamples) {
  if (!trace.jobs.empty()) submit_span_ = trace.jobs.back().submit - trace.jobs.front().submit;
}

void StrandingSampler::pass(Duration span, core::Engine& engine) {
  elapsed_ += span;
  unsampled_ += span;
  // The window's length is known only at its end, so past the last submit the step grows with it.
  const Duration step =
      exact_ ? 1ms : std::max<Duration>(std::max(submit_span_, elapsed_) / kStrandingSamples, 1ms);
  if (unsampled_ < step) return;
  const double seconds = in_seconds(unsampled_ - unsampled_ % step);
  unsampled_ %= step;

  const Stranding stranding = engine.stranding();
  if (!stranding.jobs_wait) return;
  record_.waiting_seconds += seconds;
  for (const NodeStranding& node : stranding.nodes) {
    record_.fragmented_node_seconds += node.fragmented ? seconds : 0;
    for (std::size_t cause = 0; cause < node.gpus.size(); ++cause)
      record_.gpu_seconds.at(cause) += in_gpus(node.gpus.at(cause)) * seconds;
  }
}

}  // namespace quoin::sim
