#include "core/telemetry/telemetry_filter.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace quoin::core::inline telemetry {
namespace {

// Readings are rounded up to a step. Any rise is told, but a fall only if it is of more than one step, so
// that jitter is not.
constexpr MilliGpus kToldLevelStep{50};
constexpr Bytes kToldMemoryStep = mebibytes(256);

template <typename Q>
Q rounded_up_to(Q step, Q amount) {
  return step * ((amount + step - Q(1)) / step);
}

template <typename Q>
bool moved_enough(Q step, Q told, Q now) {
  return now > told || told - now > step;
}

bool is_worth_telling(const std::optional<Reading>& told, const std::optional<Reading>& now) {
  if (!told || !now) return told.has_value() != now.has_value();
  const auto outline = [](const Reading& reading) {
    return std::tuple(reading.level == MilliGpus(), reading.spinning, reading.gpu_memory.has_value());
  };
  return outline(*told) != outline(*now) || moved_enough(kToldLevelStep, told->level, now->level) ||
         moved_enough(kToldMemoryStep, told->gpu_memory.value_or(Bytes()), now->gpu_memory.value_or(Bytes()));
}

const GpuSensors& part_of(const GpuSample& sample, SampledPod pod) {
  const auto own = sample.by_pod.find(pod);
  return own == sample.by_pod.end() ? sample.sensors : own->second;
}

// A full GPU gives each pod that wants it an equal turn, so one that has its turn may want all of it.
double wanted_of(const GpuSample& sample, SampledPod pod) {
  constexpr double kFullGpu = 0.95;
  const double got = *part_of(sample, pod).utilization;
  if (!sample.time_sliced || !sample.by_pod.contains(pod) || sample.sensors.utilization < kFullGpu)
    return got;
  return std::min(got * static_cast<double>(sample.by_pod.size()), 1.0);
}

}  // namespace

void TelemetryFilter::watch(Time now, PodKey pod, std::vector<HeldGpu> gpus) {
  Watch& watch = pods_[pod];
  watch.since = now;
  watch.gpus = std::move(gpus);
}

void TelemetryFilter::add(GpuSample sample) {
  const auto [entry, first] = sources_.try_emplace(sample.uuid);
  Source& source = entry->second;
  if (!first) {
    if (sample.collected < source.latest.collected) return;
    if (is_new_measurement(sample, source.latest)) {
      source.measured = std::min(sample.collected, sample.stamped.value_or(kNever));
    } else if (sample.stamped < source.latest.stamped) {
      source.measured.reset();  // An older sample must not pass for the one that it displaces.
    }
  }
  source.latest = std::move(sample);
}

std::vector<PodMeasured> TelemetryFilter::changes(Time now) {
  std::vector<PodMeasured> events;
  for (auto& [key, watch] : pods_) {
    std::optional<Reading> reading = reading_of(now, key, watch);
    if (!is_worth_telling(watch.told, reading)) continue;
    watch.told = reading;
    events.push_back({key.job, key.attempt, key.pod, std::move(reading)});
  }
  return events;
}

Time TelemetryFilter::next_expiry() const {
  Time first = kNever;
  for (const auto& [key, watch] : pods_) {
    if (!watch.told) continue;
    for (const HeldGpu& gpu : watch.gpus) {
      const auto source = sources_.find(gpu.uuid);
      if (source != sources_.end() && source->second.measured)
        first = std::min(first, *source->second.measured + stale_after_);
    }
  }
  return first;
}

const GpuSample* TelemetryFilter::current(Time now, const std::string& uuid) const {
  const auto source = sources_.find(uuid);
  if (source == sources_.end()) return nullptr;
  const auto& [latest, measured] = source->second;
  return measured && now < *measured + stale_after_ ? &latest : nullptr;
}

std::optional<TelemetryFilter::GpuUse> TelemetryFilter::gpu_use(Time now, PodKey pod) const {
  const Watch& watch = pods_.at(pod);
  GpuUse use{.memory = Bytes()};
  for (const HeldGpu& gpu : watch.gpus) {
    const GpuSample* sample = current_sample(now, watch, gpu);
    if (sample == nullptr) return std::nullopt;
    const GpuSensors& sensors = part_of(*sample, pod);
    const std::optional<GpuLoad> load = load_of(sensors, gpu.rated);
    if (!load) return std::nullopt;
    use.gpus += load->share;
    use.signal = sample->by_pod.contains(pod) ? "utilization by process" : load->signal;
    use.memory =
        use.memory && sensors.memory_used ? std::optional(*use.memory + *sensors.memory_used) : std::nullopt;
  }
  return use;
}

const GpuSample* TelemetryFilter::current_sample(Time now, const Watch& watch, const HeldGpu& gpu) const {
  const GpuSample* sample = current(now, gpu.uuid);
  return sample != nullptr && sources_.at(gpu.uuid).measured >= watch.since ? sample : nullptr;
}

std::optional<Reading> TelemetryFilter::reading_of(Time now, PodKey pod, const Watch& watch) const {
  if (watch.gpus.empty()) return std::nullopt;
  GpuActivity liveliest = GpuActivity::idle;
  MilliGpus level;
  std::optional<Bytes> memory = Bytes();
  for (const HeldGpu& gpu : watch.gpus) {
    const GpuSample* sample = current_sample(now, watch, gpu);
    if (sample == nullptr) return std::nullopt;
    const GpuSensors& sensors = part_of(*sample, pod);
    const GpuActivity activity = activity_of(sensors, gpu.rated);
    if (activity == GpuActivity::unknown) return std::nullopt;

    liveliest = std::max(liveliest, activity);
    if (activity != GpuActivity::idle)
      level = std::max(level, MilliGpus(static_cast<std::int64_t>(wanted_of(*sample, pod) * 1000)));
    // The engine lends nothing beside a pod whose memory it does not know.
    const bool is_known = memory && sensors.memory_used && sample->lendable;
    memory = is_known ? std::max(memory, sensors.memory_used) : std::nullopt;
  }
  if (memory) memory = rounded_up_to(kToldMemoryStep, *memory);
  return Reading{.level = rounded_up_to(kToldLevelStep, level),
                 .gpu_memory = memory,
                 .spinning = liveliest == GpuActivity::spinning};
}

}  // namespace quoin::core::inline telemetry
