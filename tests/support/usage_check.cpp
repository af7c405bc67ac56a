#include "support/usage_check.hpp"

#include <algorithm>

namespace quoin {
namespace {

// The least of the queue's and of those above it.
Duration max_idle_time(const Rules& rules, const std::string& name) {
  const auto queue = std::ranges::find(rules.queues, name, &QueueSpec::name);
  if (queue == rules.queues.end()) return kForever;
  return std::min(queue->max_idle_time.value_or(kForever), max_idle_time(rules, queue->parent));
}

}  // namespace

void UsageChecker::observe(Time now, const World& world, const Event& event) {
  const auto* measured = std::get_if<PodMeasured>(&event);
  if (measured == nullptr || !world.jobs.contains(measured->job) ||
      world.jobs.at(measured->job).attempt != measured->attempt)
    return;
  const std::pair pod(measured->job, measured->pod);
  if (!measured->reading || measured->reading->spinning || measured->reading->level > kOneGpu) {
    measures_.erase(pod);
    return;
  }
  Measure& measure = measures_[pod];
  const bool idle = measured->reading->level <= MilliGpus(10);
  measure = {idle ? MilliGpus() : measured->reading->level,
             idle ? std::min(measure.idle_since, now) : kNever};
}

MilliGpus UsageChecker::load_on(const World& world, NodeId node, int device) const {
  MilliGpus load;
  bool owned = false;
  for (const auto& [id, work] : world.jobs) {
    for (const auto& [rank, seat] : work.seats) {
      if (seat.node != node || !seat.devices.contains(device) || work.told_to_stop) continue;
      const MilliGpus share = work.request.groups[work.group_of_rank[rank]].shape.share();
      const auto measure = measures_.find({id, rank});
      owned = owned || !work.guest;
      load += work.guest || measure == measures_.end() ? share : std::min(share, measure->second.level);
    }
  }
  return owned ? load : MilliGpus();
}

void UsageChecker::check(Time now, const World& world, const Decision& decision) {
  const Settings& settings = world.rules.settings;
  if (const auto* start = std::get_if<Start>(&decision)) {
    for (const SeatedPod& pod : start->pods) measures_.erase({start->job, pod.pod});
    const JobRequest& request = world.jobs.at(start->job).request;
    const bool may_be_guest =
        settings.usage >= UsageMode::lend && request.checkpoint && request.preemptible != Preemptible::no;
    require(start->role == Role::owner || may_be_guest, now, start->job, "is a guest, but may not be");
  }
  const auto* stop = std::get_if<Stop>(&decision);
  if (stop == nullptr || world.jobs.at(stop->job).told_to_stop) return;
  const World::Work& work = world.jobs.at(stop->job);
  require(stop->cause != StopCause::owner_returned || work.guest, now, stop->job,
          "yields to an owner, but is no guest");
  if (stop->cause != StopCause::reclaimed && stop->cause != StopCause::idle_limit) return;
  const bool resumes =
      work.request.checkpoint && work.request.preemptible != Preemptible::no && work.request.requeue;
  Duration allowed =
      world.traits.enforces_time_limits ? max_idle_time(world.rules, work.request.queue) : kForever;
  if (resumes && settings.usage == UsageMode::reclaim) allowed = std::min(allowed, settings.reclaim_after);
  require(allowed < kForever && resumes == (stop->cause == StopCause::reclaimed), now, stop->job,
          "is reclaimed or ended for idleness, but may not be");
  for (const auto& [rank, seat] : work.seats) {
    const auto measure = measures_.find({stop->job, rank});
    const bool long_idle = measure != measures_.end() && now - measure->second.idle_since >= allowed;
    require(long_idle || seat.devices.empty(), now, stop->job, "is stopped, but was not known to be idle");
  }
}

void UsageChecker::check_after_pass(Time now, const World& world) const {
  for (const auto& [id, work] : world.jobs) {
    if (!work.guest || work.told_to_stop) continue;
    for (const auto& [rank, seat] : work.seats) {
      for (const int device : seat.devices& DeviceSet::first(world.nodes.at(seat.node).spec.gpus)) {
        require(load_on(world, seat.node, device) <= kOneGpu, now, id,
                "is a guest in capacity that is not known to be spare");
      }
    }
  }
}

}  // namespace quoin
