#include "core/predict/distribution.hpp"

#include <algorithm>

namespace quoin::core::inline predict {
namespace {

constexpr double kRootOfTwo = 1.4142135623730951;
constexpr double kHalfABin = 1.189207115002721;
constexpr float kNoWeight = 1e-20F;
constexpr double kLongestForecast = 1e12;  // In milliseconds: some 30 years.

constexpr auto kMultiples = [] {
  std::array<double, Distribution::kBins> multiples{};
  multiples[0] = 1.0 / (1 << (Distribution::kAnchorBin / 2));
  multiples[1] = multiples[0] * kRootOfTwo;
  for (int bin = 2; bin < Distribution::kBins; ++bin) multiples[bin] = 2 * multiples[bin - 2];
  return multiples;
}();

double milliseconds(Duration span) { return static_cast<double>(std::max(span, Duration(1)).count()); }
Duration span_of(double ms) { return Duration(static_cast<std::int64_t>(std::min(ms, kLongestForecast))); }

}  // namespace

int Distribution::bin_of(Duration run_time, Duration anchor) {
  const double lowered = milliseconds(run_time) / milliseconds(anchor) / kHalfABin;
  return std::min(static_cast<int>(std::ranges::lower_bound(kMultiples, lowered) - kMultiples.begin()),
                  kBins - 1);
}

void Distribution::blend(const Weights& other, float total, float share) {
  const float scale = share / total;
  Weights blended;  // Apart from both, so that the loop can be vectorized.
  for (int bin = 0; bin < kBins; ++bin) blended[bin] = weights_[bin] * (1 - share) + other[bin] * scale;
  weights_ = blended;
}

void Distribution::blend(const Distribution& other, float share) {
  Weights moved{};
  for (int bin = 0; bin < kBins; ++bin) {
    moved[bin_of(span_of(milliseconds(other.anchor_) * kMultiples[bin]), anchor_)] += other.weights_[bin];
  }
  blend(moved, 1, share);
}

void Distribution::add_run_past(Duration elapsed, Weights& weights) const {
  const int first = bin_of(elapsed, anchor_);
  float left = 0;
  for (int bin = first; bin < kBins; ++bin) left += weights_[bin];
  if (left < kNoWeight) {
    ++weights[first];
    return;
  }
  const float scale = 1 / left;
  for (int bin = first; bin < kBins; ++bin) weights[bin] += weights_[bin] * scale;
}

Duration Distribution::median() const { return forecast_after(Duration()).percentiles.front(); }

Forecast Distribution::forecast_after(Duration elapsed) const {
  const double anchor = milliseconds(anchor_);
  const auto done = static_cast<double>(elapsed.count());
  const int first = elapsed > Duration() ? bin_of(elapsed, anchor_) : 0;
  // A run in the upper half of its bin has only the rest of that bin left.
  const auto left = [&](int bin) {
    const double middle = anchor * kMultiples[bin];
    return middle > done ? middle - done : done * (kHalfABin - 1);
  };

  double total = 0;
  double weighted = 0;
  for (int bin = first; bin < kBins; ++bin) {
    total += weights_[bin];
    weighted += weights_[bin] * left(bin);
  }
  Forecast forecast{.mean = span_of(total > 0 ? weighted / total : done)};
  double beyond = total - weights_[first];
  int bin = first;
  const auto outlasted_by = [&](double weight) {
    while (beyond > weight && bin + 1 < kBins) beyond -= weights_[++bin];
    return span_of(left(bin));
  };
  forecast.early = {outlasted_by(total * 7 / 8), outlasted_by(total * 3 / 4)};
  for (Duration& percentile : forecast.percentiles) percentile = outlasted_by(total /= 2);
  return forecast;
}

}  // namespace quoin::core::inline predict
