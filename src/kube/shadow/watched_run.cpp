#include "kube/shadow/watched_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/csv_cell.hpp"
#include "base/format.hpp"
#include "workload/behaviour_fields.hpp"

namespace quoin::kube::inline shadow {
namespace {

// Rows are kept across restarts, so the columns cannot depend on the jobs.
constexpr auto kColumns = std::to_array<std::string_view>(
    {"id",         "submit",   "start",  "duration",  "name",     "user",           "queue",      "pods",
     "total_gpus", "cpus",     "memory", "gpu_model", "priority", "preemptible",    "checkpoint", "topology",
     "time_limit", "estimate", "grace",  "when_idle", "usage",    "gpu_memory_used"});

// Kubernetes' times are whole seconds, so a short pod may seem to end as it is bound.
Time end_of_member(const WatchedRun::Member& member, Time now) {
  return std::max(member.ended.value_or(now), member.bound + 1s);
}

struct HeldTogether {
  int pods = 0;
  MilliGpus gpus;
  MilliCpus cpus;
  Bytes memory;

  void add(const WatchedRun::Member& member, int sign) {
    pods += sign;
    gpus += member.gpus * sign;
    cpus += member.cpus * sign;
    memory += member.memory * sign;
  }
};

struct RunOutline {
  Time start;  // When it had its minimum, or else as many pods as it ever had.
  HeldTogether most;
};

RunOutline outline_of_run(const WatchedRun& run, Time now) {
  std::map<Time, std::vector<std::pair<const WatchedRun::Member*, int>>> moves;
  for (const auto& [uid, member] : run.members) {
    moves[member.bound].emplace_back(&member, 1);
    moves[end_of_member(member, now)].emplace_back(&member, -1);
  }
  RunOutline outline;
  HeldTogether held;
  for (const auto& [time, together] : moves) {
    for (const auto& [member, sign] : together) held.add(*member, sign);
    if (held.gpus <= outline.most.gpus) continue;
    if (outline.most.pods < run.minimum) outline.start = time;
    outline.most = held;
  }
  return outline;
}

// Averages the two neighbours that add the least squared error, so that long idle spells outlast noise.
void merge_likest_steps(std::vector<UseCurve::Step>& steps) {
  const auto seconds = [&](std::size_t at) { return in_seconds(steps[at].until - steps[at - 1].until); };
  const auto share_of_first = [&](std::size_t at) { return seconds(at) / (seconds(at) + seconds(at + 1)); };
  const auto rise = [&](std::size_t at) {
    return static_cast<double>((steps[at + 1].level - steps[at].level).count());
  };
  const auto error = [&](std::size_t at) {
    return rise(at) * rise(at) * share_of_first(at) * seconds(at + 1);
  };
  std::size_t best = 1;
  for (std::size_t at = 2; at + 1 < steps.size(); ++at) {
    if (error(at) < error(best)) best = at;
  }
  steps[best + 1].level -= MilliGpus(std::llround(rise(best) * share_of_first(best)));
  steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(best));
}

}  // namespace

void map_fields(Fields& field, UseCurve::Step& step) { QUOIN_FIELDS(field, step, until, level); }

void map_fields(Fields& field, WatchedRun::Member& member) {
  QUOIN_FIELDS(field, member, created, bound, ended, gpus, cpus, memory);
}

void map_fields(Fields& field, WatchedRun& run) {
  QUOIN_FIELDS(field, run, request, minimum, members);
  field("use", run.use.steps);
  QUOIN_FIELDS(field, run, gpu_memory_used);
}

void WatchedRun::sample(Time now) {
  MilliGpus busiest;
  for (const auto& [uid, member] : members) {
    if (!member.ended) busiest = std::max(busiest, member.level.value_or(kOneGpu));
  }
  use.extend(now, std::min(busiest, kOneGpu));
}

WatchedRun WatchedRun::split_off_ended() {
  WatchedRun ended = *this;
  std::erase_if(ended.members, [](const auto& entry) { return !entry.second.ended; });
  std::erase_if(members, [](const auto& entry) { return entry.second.ended.has_value(); });
  return ended;
}

std::string WatchedRun::header() { return fmt::format("{}\n", fmt::join(kColumns, ",")); }

std::string WatchedRun::row(Time now) const {
  const auto [start, most] = outline_of_run(*this, now);
  Time submit = start;
  double seconds = 0;  // At its largest size, for the GPU time that it had: pods may come and go.
  for (const auto& [uid, member] : members) {
    submit = std::min(submit, member.created);
    const Duration held = end_of_member(member, now) - std::max(start, member.bound);
    seconds += std::max(0.0, in_seconds(held)) * in_gpus(member.gpus) / in_gpus(most.gpus);
  }
  const Duration duration(std::llround(seconds * 1000));
  const Behaviour behaviour{.usage = use.phases(start, start + duration), .gpu_memory_used = gpu_memory_used};

  std::map<std::string, std::string> cells = request;
  for (const BehaviourField& field : behaviour_fields())
    cells[std::string(field.name)] = field.get(behaviour);
  cells["id"] = members.begin()->first;
  cells["submit"] = format_seconds(submit);
  cells["start"] = format_seconds(start);
  cells["duration"] = format_seconds(duration);
  cells["pods"] = std::to_string(most.pods);
  cells["total_gpus"] = format_gpus(most.gpus);
  cells["cpus"] = most.cpus > MilliCpus() ? format_thousandths(most.cpus.count() / most.pods) : "";
  cells["memory"] = most.memory > Bytes() ? format_bytes(most.memory / most.pods) : "";

  std::string text;
  for (const std::string_view column : kColumns) text += csv_cell(cells[std::string(column)]) + ',';
  text.back() = '\n';
  return text;
}

void UseCurve::extend(Time until, MilliGpus level) {
  if (!steps.empty() && until <= steps.back().until) return;
  if (!steps.empty() && steps.back().level == level) steps.pop_back();
  steps.push_back({until, level});
  if (steps.size() > kMostSteps) merge_likest_steps(steps);
}

std::vector<UsagePhase> UseCurve::phases(Time start, Time end) const {
  std::vector<UsagePhase> result;
  for (const Step& step : steps) {
    const Time until = &step == &steps.back() ? end : std::min(step.until, end);
    if (until <= start) continue;
    result.push_back({until - start, step.level});
    start = until;
  }
  if (result.size() == 1 && result.front().level == kOneGpu) result.clear();
  return result;
}

}  // namespace quoin::kube::inline shadow
