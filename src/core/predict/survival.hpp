#pragma once

#include <array>

#include "model/forecast.hpp"

namespace quoin::core::inline predict {

// The chance that a job is still running after each span, drawn as straight lines between the percentiles of
// its forecast.
class Survival {
 public:
  explicit Survival(const Forecast& forecast);

  [[nodiscard]] double chance_past(Duration span) const;
  // How long it is expected to run between these two spans from its start.
  [[nodiscard]] Duration time_between(Duration from, Duration to) const;
  // The run time that it takes to see one such job end, of those that have run for `elapsed`: the inverse of
  // the Gittins index. It is the mean that is left, or less if many end early, so that a rare long run counts
  // little. It looks at least `horizon` ahead.
  [[nodiscard]] Duration time_per_end(Duration elapsed, Duration horizon) const;

 private:
  static constexpr std::array kChances = {7. / 8,  3. / 4,  1. / 2,  1. / 4, 1. / 8,
                                          1. / 16, 1. / 32, 1. / 64, 0.};

  std::array<Duration, kChances.size()> spans_{};
};

}  // namespace quoin::core::inline predict
