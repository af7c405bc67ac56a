#include "core/jobs/cost_of_delay.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

#include "core/context/cost_model.hpp"
#include "core/predict/survival.hpp"

namespace quoin::core::inline jobs {
namespace {

constexpr double kMostDoublings = 60;

// The library's logarithm differs between machines. This one is exact at powers of two, and straight between.
// A positive double's bits, read as an integer, are just that: its exponent, and then its fraction.
constexpr auto kBitsOfOne = std::bit_cast<std::int64_t>(1.0);
constexpr auto kBitsADoubling = static_cast<double>(std::bit_cast<std::int64_t>(2.0) - kBitsOfOne);

double rough_log2(double value) {
  return static_cast<double>(std::bit_cast<std::int64_t>(value) - kBitsOfOne) / kBitsADoubling;
}
double rough_exp2(double power) {
  return std::bit_cast<double>(kBitsOfOne + static_cast<std::int64_t>(power * kBitsADoubling));
}

double seconds_to_age(const Settings& settings) {
  return in_seconds(std::max<Duration>(settings.reserve_after, 1ms));
}
double seconds_to_double(const Settings& settings) { return seconds_to_age(settings) * std::numbers::ln2; }

// The wait in which a cost grows by this factor, raised to this power.
Duration wait_worth(const Settings& settings, double factor, double power = 1) {
  return Duration(static_cast<std::int64_t>(1000 * seconds_to_double(settings) * rough_log2(factor) * power));
}

double gpus_of(const JobEntry& entry) { return std::max(in_gpus(entry.demand->gpus), cost::kLeastGpus); }
bool waits(const JobEntry& entry) { return !entry.job.attempt || entry.pending > 0; }

// Such a job had won its place, and lost it to no job of its own priority.
bool was_displaced(const Job& job) {
  using enum StopCause;
  return !job.attempt &&
         (job.last_stop == preempted || job.last_stop == node_fault || job.last_stop == reservation);
}

// For how long it is expected to keep others from its GPUs.
double seconds_taken(const Context& context, const JobEntry& entry) {
  const Job& job = entry.job;
  const Settings& settings = context.settings();
  if (was_displaced(job)) return 0;

  const Survival survival(job.forecast);
  const Duration elapsed = waits(entry) ? Duration() : context.now - job.attempt->began;
  if (takes_turns(settings, *job.request))
    return in_seconds(survival.time_per_end(elapsed, *settings.time_slice));

  // Under costs that grow exponentially, the best order counts no length as more than the time that they take
  // to grow (Rothkopf, 1966). So long jobs keep their order of arrival.
  const double seconds = in_seconds(survival.time_per_end(elapsed, settings.reserve_after));
  const double most = seconds_to_age(settings);
  return seconds * most / (seconds + most);
}

}  // namespace

Time cost_of_delay(const Context& context, const JobEntry& entry) {
  const Settings& settings = context.settings();
  const Time began_to_wait = (waits(entry) ? entry.job.queued : context.now) - entry.job.waited;
  const double node = in_gpus(std::max(entry.demand->node_gpus, kOneGpu));
  return began_to_wait - wait_worth(settings, gpus_of(entry) + node) -
         wait_worth(settings, gpus_of(entry),
                    settings.time_slice && settings.preemption ? 0 : cost::kDrainingPower);
}

Time rank_by_cost_of_delay(const Context& context, const JobEntry& entry) {
  const double seconds = seconds_taken(context, entry) + in_seconds(cost::kRestart);
  return cost_of_delay(context, entry) + wait_worth(context.settings(), gpus_of(entry) * seconds);
}

double times_dearer(const Settings& settings, Time one, Time other) {
  return rough_exp2(
      std::clamp(in_seconds(other - one) / seconds_to_double(settings), -kMostDoublings, kMostDoublings));
}

}  // namespace quoin::core::inline jobs
