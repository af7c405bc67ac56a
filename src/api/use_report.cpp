#include "api/use_report.hpp"

#include <algorithm>

#include "codec/codec.hpp"

namespace quoin {
namespace {

constexpr double kNotableLoad = 0.03;
constexpr double kNotableWatts = 20;
constexpr int kNotableDegrees = 3;
constexpr MilliCpus kNotableCpus{100};
constexpr Bytes kNotableMemory = mebibytes(128);
constexpr Bytes kNotableIo = mebibytes(1);

template <typename T>
bool moved_by(T step, const std::optional<T>& told, const std::optional<T>& now) {
  if (!told || !now) return told.has_value() != now.has_value();
  return std::max(*told, *now) - std::min(*told, *now) >= step;
}

}  // namespace

UseChange change_between(const PodUse& told, const PodUse& now) {
  if (told.reading != now.reading || told.cpus.has_value() != now.cpus.has_value()) return UseChange::urgent;
  const bool moved = told.cpus_saturated != now.cpus_saturated || told.signal != now.signal ||
                     moved_by(kNotableLoad, told.gpus_used, now.gpus_used) ||
                     moved_by(kNotableMemory, told.gpu_memory, now.gpu_memory) ||
                     moved_by(kNotableCpus, told.cpus, now.cpus) ||
                     moved_by(kNotableMemory, told.memory, now.memory) ||
                     moved_by(kNotableIo, told.io_per_second, now.io_per_second);
  return moved ? UseChange::notable : UseChange::none;
}

UseChange change_between(const CardUse& told, const CardUse& now) {
  if (told.unread != now.unread || told.foreign_users != now.foreign_users ||
      told.used.has_value() != now.used.has_value() || told.is_idle() != now.is_idle())
    return UseChange::urgent;
  const bool moved = told.signal != now.signal || moved_by(kNotableLoad, told.used, now.used) ||
                     moved_by(kNotableMemory, told.memory, now.memory) ||
                     moved_by(kNotableWatts, told.watts, now.watts) ||
                     moved_by(kNotableDegrees, told.celsius, now.celsius);
  return moved ? UseChange::notable : UseChange::none;
}

static void map_fields(Fields& field, Reading& reading) {
  field("level", reading.level);
  field("gpu_memory", reading.gpu_memory);
  field("spinning", reading.spinning);
}

static void map_fields(Fields& field, PodUse& pod) {
  field("key", pod.key);
  field("reading", pod.reading);
  field("gpus_used", pod.gpus_used);
  field("signal", pod.signal);
  field("gpu_memory", pod.gpu_memory);
  field("cpus", pod.cpus);
  field("memory", pod.memory);
  field("io_per_second", pod.io_per_second);
  field("cpus_saturated", pod.cpus_saturated);
}

static void map_fields(Fields& field, CardUse& card) {
  field("node", card.node);
  field("device", card.device);
  field("unread", card.unread);
  field("skipped", card.skipped);
  field("foreign_users", card.foreign_users);
  field("used", card.used);
  field("signal", card.signal);
  field("memory", card.memory);
  field("watts", card.watts);
  field("celsius", card.celsius);
}

void map_fields(Fields& field, UseReport& report) {
  field("pods", report.pods);
  field("cards", report.cards);
}

}  // namespace quoin
