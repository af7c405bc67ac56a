#pragma once

#include <optional>
#include <vector>

#include "core/preempt/planner.hpp"

namespace quoin::core::inline preempt {

// Which running jobs have had their time slice, and whether ending their turns would pay.
class Turns {
 public:
  explicit Turns(const View& view) : view_(view) {}

  // Costs of delay move slowly, and a search is dear. So a job looks for a turn when it begins to wait, and
  // then all look when a slice ends, and at fixed times.
  void begin_pass(Time last_pass);
  [[nodiscard]] Time next_look(Time last_pass) const;

  // The jobs that would yield their turn to this one. Empty if they have too few GPUs between them.
  [[nodiscard]] Yielding yielding_to(const JobEntry& entry);
  // Whether starting `sooner` is worth more to the job than the plan costs those whose turns it ends.
  [[nodiscard]] bool pays(const JobEntry& entry, const EvictionPlan& plan, Duration sooner) const;

 private:
  struct Running {
    Time rank;
    JobId id;
  };

  [[nodiscard]] Time rank_of(const JobEntry& entry) const;
  void list_running();

  const View& view_;
  bool all_look_ = false;
  std::optional<std::vector<Running>> past_their_slice_;  // The last in rank first.
  MilliGpus gpus_not_held_;
};

}  // namespace quoin::core::inline preempt
