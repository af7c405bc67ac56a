#pragma once

#include <cstdint>
#include <map>

#include "core/context/context.hpp"

namespace quoin::core::inline lifecycle {

// Counts the changes that could turn a failed search for an eviction plan into a good one. That search is
// dear, and on a busy cluster most changes cannot help: a job gains nothing when another ends that it could
// have evicted anyway.
class EvictionProspects {
 public:
  // Call when a running job is told to stop, and when one of its pods ends.
  void note_leaving(const Context& context, const Job& job) {
    const Attempt& attempt = *job.attempt;
    const bool overstays = attempt.stopping && context.now >= attempt.stopping->since + context.grace_of(job);
    const bool yields = !attempt.spared_until && !overstays &&
                        job.request->effective_preemptible() == Preemptible::yes &&
                        (context.settings().preemption || attempt.role == Role::guest);
    ++(yields ? up_to_priority_[job.request->priority] : for_all_);
  }
  // Cancels the ledger's opening for a pod's end, since note_leaving() counts that by priority.
  void discount_opening() { ++discounted_; }
  void note_new_victim() { ++for_all_; }

  // While this stays the same, a job of this priority that found no plan would find none again.
  [[nodiscard]] std::uint64_t count_for(int priority, std::uint64_t openings) const {
    std::uint64_t count = openings - discounted_ + for_all_;
    for (auto at = up_to_priority_.lower_bound(priority); at != up_to_priority_.end(); ++at)
      count += at->second;
    return count;
  }

 private:
  std::uint64_t discounted_ = 0;
  std::uint64_t for_all_ = 0;
  std::map<int, std::uint64_t> up_to_priority_;
};

}  // namespace quoin::core::inline lifecycle
