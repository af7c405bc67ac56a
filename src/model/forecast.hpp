#pragma once

#include <array>

#include "base/time.hpp"

namespace quoin::inline model {

// How long a job is expected to run from its next start.
struct Forecast {
  Duration mean{};
  std::array<Duration, 2> early{};  // The 12.5th and 25th percentiles.
  // The 50th, 75th, 87.5th and so on: each is the median of the runs that outlast the one before. A running
  // job is expected to end at the first that it has not yet passed.
  std::array<Duration, 6> percentiles{};
  Time made;

  // What it is all but sure to end within: the 98th percentile.
  [[nodiscard]] Duration longest() const { return percentiles.back(); }

  bool operator==(const Forecast&) const = default;
};

}  // namespace quoin::inline model
