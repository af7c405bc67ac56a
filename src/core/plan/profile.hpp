#pragma once

#include <vector>

#include "base/time.hpp"
#include "base/units.hpp"

namespace quoin::core::inline plan {

// An amount over time, which changes in steps. It knows nothing of jobs or nodes, and it may be negative.
// Every span includes its beginning and not its end.
class Profile {
 public:
  explicit Profile(MilliGpus amount) : steps_{{Time::min(), amount}} {}

  // `until` may be kNever. An empty span changes nothing.
  void add(Time from, Time until, MilliGpus amount);

  [[nodiscard]] MilliGpus at(Time time) const { return steps_[step_at(time)].amount; }
  // The first time, from `from` on, at which there is `amount` for `length`, or kNever.
  [[nodiscard]] Time earliest(MilliGpus amount, Time from, Duration length) const;

 private:
  struct Step {
    Time from;
    MilliGpus amount;
  };

  [[nodiscard]] std::size_t step_at(Time time) const;
  std::size_t split_at(Time time);

  std::vector<Step> steps_;
};

}  // namespace quoin::core::inline plan
