#pragma once

#include <cstdint>
#include <vector>

#include "core/lifecycle/lifecycle.hpp"
#include "core/preempt/planner.hpp"

namespace quoin::core::inline preempt {

// Evicts jobs for another, only under a complete plan, and nominates it for their seats. Each try_to_
// function returns whether it did.
class Preemptor {
 public:
  Preemptor(const View& view, Lifecycle& lifecycle) : view_(view), lifecycle_(lifecycle) {}

  bool try_to_make_room(const JobEntry& entry, Precedence precedence);
  // For a job that could start spread over `loose_tier`, if a tighter block can be cleared cheaply.
  bool try_to_clear_tight_block(const JobEntry& entry, Precedence precedence, Tier loose_tier);
  // For a job that runs spread wider than it need be, and saves when told to stop. It moves to the block.
  bool try_to_tighten(const JobEntry& entry);
  // For a job that waits only because the free GPUs are scattered: moves a few checkpointing jobs to other
  // seats, if the wait that this saves outweighs the work that they lose.
  bool try_to_defragment(const JobEntry& entry);

  // Counts the searches that passed over a job which had only just started. They may succeed a moment later.
  [[nodiscard]] std::uint64_t searches_put_off() const { return searches_put_off_; }

 private:
  Survey survey_of(const JobEntry& entry, Victims victims);
  bool preempt_within(const JobEntry& entry, Precedence precedence, Range tiers, double worth,
                      double affordable);
  [[nodiscard]] bool would_be_barred(const JobEntry& entry, const EvictionPlan& plan) const;
  void carry_out(const JobEntry& entry, const EvictionPlan& plan, StopCause cause,
                 const std::vector<JobId>& outranked);

  const View& view_;
  Lifecycle& lifecycle_;
  std::uint64_t searches_put_off_ = 0;
};

}  // namespace quoin::core::inline preempt
