#include "core/plan/profile.hpp"

#include <algorithm>

namespace quoin::core::inline plan {

void Profile::add(Time from, Time until, MilliGpus amount) {
  if (until <= from) return;
  const std::size_t first = split_at(from);
  const std::size_t end = until >= kNever ? steps_.size() : split_at(until);
  for (std::size_t step = first; step < end; ++step) steps_[step].amount += amount;
}

Time Profile::earliest(MilliGpus amount, Time from, Duration length) const {
  Time start = from;
  for (std::size_t step = step_at(from); step < steps_.size(); ++step) {
    const Time end = step + 1 < steps_.size() ? steps_[step + 1].from : kNever;
    if (steps_[step].amount < amount) {
      start = end;
    } else if (end - start >= length) {
      break;
    }
  }
  return start;
}

std::size_t Profile::step_at(Time time) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(steps_, time, {}, &Step::from) - steps_.begin()) -
         1;
}

// Returns the step that begins at that time.
std::size_t Profile::split_at(Time time) {
  const std::size_t step = step_at(time);
  if (steps_[step].from == time) return step;
  steps_.insert(steps_.begin() + static_cast<std::ptrdiff_t>(step) + 1, {time, steps_[step].amount});
  return step + 1;
}

}  // namespace quoin::core::inline plan
