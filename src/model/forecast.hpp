#pragma once

#include <array>

#include "base/time.hpp"

namespace quoin::inline model {

// How long a job is expected to run from its next start.
struct Forecast {
  Duration mean{};
  // The median, and then for each rung the median of the runs that outlast it: the 75th percentile,
  // the 87.5th and so on. A job that keeps running climbs the ladder, and that is how its forecast is
  // updated.
  std::array<Duration, 6> ladder{};
  Time made;

  bool operator==(const Forecast&) const = default;
};

}  // namespace quoin::inline model
