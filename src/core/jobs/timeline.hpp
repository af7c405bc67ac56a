#pragma once

#include <optional>
#include <set>
#include <utility>

#include "base/time.hpp"
#include "model/ids.hpp"

namespace quoin::core::inline jobs {

// Jobs in order of time. The caller stores each job's time, which is kNever while it is not on the timeline.
class Timeline {
 public:
  using Entry = std::pair<Time, JobId>;
  using Iterator = std::set<Entry>::const_iterator;

  void move(JobId job, Time& time, Time to) {
    if (time == to) return;
    if (time != kNever) entries_.erase({time, job});
    time = to;
    if (time != kNever) entries_.emplace(time, job);
  }

  [[nodiscard]] Time first_time() const { return entries_.empty() ? kNever : entries_.begin()->first; }
  [[nodiscard]] std::optional<JobId> first_due(Time now) const {
    return first_time() <= now ? std::optional(entries_.begin()->second) : std::nullopt;
  }
  [[nodiscard]] Time first_time_after(Time time) const {
    const auto next = entries_.lower_bound({time + 1ms, JobId()});
    return next == entries_.end() ? kNever : next->first;
  }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

 private:
  std::set<Entry> entries_;
};

}  // namespace quoin::core::inline jobs
