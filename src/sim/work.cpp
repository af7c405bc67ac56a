#include "sim/work.hpp"

#include <algorithm>
#include <cmath>

namespace quoin::sim {
namespace {

// Of a millisecond, so that a pace such as a third gives round figures.
constexpr double kRoundingSlack = 1e-4;

Duration cycle_of(const Behaviour& behaviour) {
  Duration cycle{};
  for (const UsagePhase& phase : behaviour.usage) cycle += phase.length;
  return cycle;
}

// Calls `visit(phase, time)` with the time spent in each phase over the first `progress`.
template <typename Visit>
void for_each_phase(const Behaviour& behaviour, Duration progress, Visit&& visit) {
  const Duration cycle = cycle_of(behaviour);
  const std::int64_t cycles = progress / cycle;
  Duration rest = progress % cycle;
  for (const UsagePhase& phase : behaviour.usage) {
    const Duration partial = std::min(rest, phase.length);
    visit(phase, phase.length * cycles + partial);
    rest -= partial;
  }
}

Duration busy_time(const Behaviour& behaviour, Duration progress) {
  if (behaviour.usage.empty()) return progress;
  Duration busy{};
  for_each_phase(behaviour, progress, [&](const UsagePhase& phase, Duration time) {
    if (phase.level > MilliGpus()) busy += time;
  });
  return busy;
}

}  // namespace

double seconds_computed(const Behaviour& behaviour, MilliGpus share, Duration progress) {
  if (behaviour.usage.empty()) return in_seconds(progress) * in_gpus(share);
  double seconds = 0;
  for_each_phase(behaviour, progress, [&](const UsagePhase& phase, Duration time) {
    seconds += in_seconds(time) * in_gpus(phase.level);
  });
  return seconds;
}

Duration time_to_advance(const Behaviour& behaviour, Duration from, Duration to, double pace) {
  if (pace == 1) return to - from;
  const Duration busy = busy_time(behaviour, to) - busy_time(behaviour, from);
  return to - from - busy + time_to_make(busy, pace);
}

Duration time_to_make(Duration progress, double pace) {
  if (pace == 1 || progress == Duration()) return progress;
  const auto work = static_cast<double>(progress.count());
  if (work >= pace * static_cast<double>(kForever.count())) return kForever;
  return Duration(static_cast<std::int64_t>(std::ceil(work / pace - kRoundingSlack)));
}

Duration progress_in(Duration elapsed, double pace) {
  if (pace == 1) return elapsed;
  return Duration(static_cast<std::int64_t>(static_cast<double>(elapsed.count()) * pace + kRoundingSlack));
}

PhaseAhead phase_at(const TraceJob& job, Duration progress) {
  const std::vector<UsagePhase>& phases = job.behaviour.usage;
  const Duration duration = job.behaviour.duration;
  if (phases.empty()) {
    const MilliGpus share = job.request->groups.front().shape.share();
    return {share > MilliGpus() ? share : kOneGpu, duration};  // A job without GPUs is busy all the same.
  }
  std::size_t current = 0;
  Duration end = progress - progress % cycle_of(job.behaviour) + phases.front().length;
  while (end <= progress) end += phases[++current].length;
  const MilliGpus level = phases[current].level;
  for (std::size_t ahead = 1; ahead < phases.size(); ++ahead) {
    const UsagePhase& next = phases[(current + ahead) % phases.size()];
    if (next.level != level) return {level, std::min(end, duration)};
    end += next.length;
  }
  return {level, duration};
}

Amount amount_used(const Behaviour& behaviour, const PodShape& shape, std::string_view name) {
  for (const NamedAmounts* amounts : {&behaviour.uses, &shape.needs}) {
    if (const auto stated = amounts->find(name); stated != amounts->end()) return stated->second;
  }
  return {};
}

Duration last_checkpoint(const JobRequest& request, Duration progress) {
  return request.checkpoint ? progress - progress % *request.checkpoint : Duration();
}

}  // namespace quoin::sim
