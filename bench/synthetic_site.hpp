#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "base/random.hpp"
#include "core/engine.hpp"

namespace quoin {

// An engine over nodes of 8 GPUs, in NVLink domains of 2 nodes and racks of 16, fed by hand.
class SyntheticSite {
 public:
  SyntheticSite(int gpus, const std::string& policy);

  // From single GPUs to gangs of 32.
  void submit_random_job(int priority = 0);
  void end_random_job();
  // Jobs that are told to stop exit before the next pass.
  void schedule();

  [[nodiscard]] int evictions() const { return evictions_; }
  [[nodiscard]] int gpus_in_use() const { return gpus_in_use_; }

 private:
  void end(JobId job, PodOutcome outcome);

  core::Engine engine_;
  Random random_{1};
  Time now_;
  std::size_t submitted_ = 0;
  std::vector<Start> running_;
  std::unordered_map<JobId, std::size_t> place_in_running_;
  int gpus_in_use_ = 0;
  int evictions_ = 0;
};

}  // namespace quoin
