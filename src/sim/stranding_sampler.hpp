#pragma once

#include "core/engine.hpp"
#include "sim/history.hpp"
#include "workload/trace.hpp"

namespace quoin::sim {

// Adds up stranding over a replay. A look costs a walk over the cluster, so a long trace is only sampled.
class StrandingSampler {
 public:
  explicit StrandingSampler(const Trace& trace);

  // Call when the engine's state will not change for this long.
  void pass(Duration span, core::Engine& engine);
  [[nodiscard]] const StrandingRecord& record() const { return record_; }

 private:
  bool exact_;
  Duration submit_span_{};
  Duration elapsed_{};
  Duration unsampled_{};
  StrandingRecord record_;
};

}  // namespace quoin::sim
