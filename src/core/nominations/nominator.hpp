#pragma once

#include <optional>
#include <vector>

#include "core/nominations/slots.hpp"

namespace quoin::core::inline nominations {

// A blocked job may be nominated for seats that running jobs are expected to leave, and others are backfilled
// there meanwhile. The nomination moves to whichever seats will be clear soonest, so a wrong forecast costs
// little. It lasts until the job starts, is outranked, or no longer has a slot.
//
// Each nomination leaves some GPUs idle. So of the jobs that compete for the same nodes or the same limit,
// only the first to be blocked is nominated, and then those that could start long before it does.
class Nominator {
 public:
  struct Blocked {
    const JobEntry& entry;
    Precedence precedence;
    std::optional<Limit> by_limit;  // Otherwise it lacks seats.
    bool is_urgent = false;         // Jobs that it outranks would take what comes free.
  };

  // For one round of admission. With `fresh_openings`, seats may have come free since the last.
  Nominator(const View& view, Lifecycle& lifecycle, bool fresh_openings)
      : view_(view), lifecycle_(lifecycle), fresh_openings_(fresh_openings) {}

  // Gives the job a nomination for backfill, or moves or drops the one that it has.
  void consider(const Blocked& job);

  // When a plan that was too recent to make again falls due, or kNever.
  [[nodiscard]] Time retry_at() const { return retry_at_; }

 private:
  struct Tried {
    SizeKey size;
    std::vector<const Demand*> without_a_slot;
    bool is_settled = false;
  };

  void offer(const Blocked& job);
  void reconsider(const Blocked& job);
  Tried& tried_like(const JobEntry& entry);
  [[nodiscard]] bool may_try_behind_rivals(const Blocked& job) const;
  void nominate(const Blocked& job, std::vector<Pod> pods);

  const View& view_;
  Lifecycle& lifecycle_;
  bool fresh_openings_;
  bool has_planned_ = false;
  Time retry_at_ = kNever;
  std::vector<Tried> tried_;
  std::vector<const Demand*> tried_behind_rivals_;
};

}  // namespace quoin::core::inline nominations
