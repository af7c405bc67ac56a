#include "core/predict/survival.hpp"

#include <algorithm>
#include <utility>

namespace quoin::core::inline predict {

Survival::Survival(const Forecast& forecast) {
  const auto& late = forecast.percentiles;
  std::ranges::copy(late, std::ranges::copy(forecast.early, spans_.begin()).out);
  spans_.back() = late.back() + (late.back() - late[late.size() - 2]);
}

double Survival::chance_past(Duration span) const {
  const auto next = static_cast<std::size_t>(std::ranges::upper_bound(spans_, span) - spans_.begin());
  if (next == 0 || next == spans_.size()) return next == 0 ? 1 : 0;
  const double part = in_seconds(span - spans_[next - 1]) / in_seconds(spans_[next] - spans_[next - 1]);
  return kChances[next - 1] + part * (kChances[next] - kChances[next - 1]);
}

Duration Survival::time_between(Duration from, Duration to) const {
  std::chrono::duration<double, std::milli> time = std::max(std::min(to, spans_.front()) - from, Duration());
  for (std::size_t next = 1; next < spans_.size(); ++next) {
    const Duration begin = std::max(from, spans_[next - 1]);
    const Duration end = std::min(to, spans_[next]);
    if (begin < end) time += (end - begin) * chance_past(begin + (end - begin) / 2);
  }
  return std::chrono::round<Duration>(time);
}

Duration Survival::time_per_end(Duration elapsed, Duration horizon) const {
  const double alive = chance_past(elapsed);
  if (alive == 0) return elapsed;  // It has outlasted its whole forecast, and may well last as long again.

  auto least = static_cast<double>(kForever.count());
  Duration ran{};
  Duration reached = elapsed;
  for (const Duration span : spans_) {
    const Duration to = std::max(span, elapsed + horizon);
    if (to == reached) continue;
    ran += time_between(std::exchange(reached, to), to);
    if (const double ends = alive - chance_past(to); ends > 0)
      least = std::min(least, static_cast<double>(ran.count()) / ends);
  }
  return Duration(static_cast<std::int64_t>(least));
}

}  // namespace quoin::core::inline predict
