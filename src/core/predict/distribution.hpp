#pragma once

#include <array>
#include <optional>

#include "model/forecast.hpp"

namespace quoin::core::inline predict {

// Weights on run times that rise by a factor of √2 from one bin to the next.
class Distribution {
 public:
  static constexpr int kBins = 56;
  // The bin of a run time that equals the anchor, which is the time that all the others are multiples of.
  static constexpr int kAnchorBin = 40;
  using Weights = std::array<float, kBins>;

  Distribution(Duration anchor, const Weights& weights) : anchor_(anchor), weights_(weights) {}

  // The nearest bin.
  static int bin_of(Duration run_time, Duration anchor);

  // Moves `share` of all the weight to where `other`, which has the same anchor and sums to `total`, has it.
  void blend(const Weights& other, float total, float share);
  void blend(const Distribution& other, float share);

  // Adds one job to `weights` that has run for `elapsed` so far, spread over the bins that it may end in.
  void add_run_past(Duration elapsed, Weights& weights) const;

  [[nodiscard]] Duration median() const;
  // Of the rest of a run that has lasted `elapsed`.
  [[nodiscard]] Forecast forecast_after(Duration elapsed) const;

 private:
  Duration anchor_;
  Weights weights_;  // They sum to 1.
};

}  // namespace quoin::core::inline predict
