#include "server/views.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/format.hpp"
#include "server/pod_slots.hpp"

namespace quoin {
namespace {

constexpr Duration kLongestForecast = 365 * 24h;

std::string describe_failure(const PodFailure& failure) {
  if (failure.status && failure.reason.empty())
    return fmt::format("pod {} exited with status {}", failure.pod, *failure.status);
  return fmt::format("pod {} ended: {}", failure.pod, failure.reason);
}

std::string describe_stop(const StoredJob& record, std::optional<StopCause> cause) {
  const std::optional<Duration>& limit = record.job.request->time_limit;
  if (cause == StopCause::time_limit && limit) return "reached its time limit of " + describe_span(*limit);
  if (cause == StopCause::window) return "its nodes are reserved";
  const bool pod_is_the_cause = !cause || cause == StopCause::pod_failed || cause == StopCause::node_fault;
  if (pod_is_the_cause && record.latest && record.latest->first_failure) {
    return describe_failure(*record.latest->first_failure);
  }
  std::string words(cause ? to_string(*cause) : "");
  std::ranges::replace(words, '_', ' ');
  return words;
}

std::string reason_for(const StoredJob& record) {
  const Job& job = record.job;
  if (job.let_down_by)
    return fmt::format("job {}, which it was to follow, did not finish", job.let_down_by->value());
  if (job.state == JobState::failed) return describe_stop(record, job.last_stop);
  if (!job.attempt || !job.attempt->stopping) return "";
  const Stopping& stopping = *job.attempt->stopping;
  if (is_eviction(stopping.cause) && stopping.for_job) {
    return fmt::format("stopping: {} for job {}", to_string(stopping.cause), stopping.for_job->value());
  }
  return "stopping: " + describe_stop(record, stopping.cause);
}

// A job that did not finish never reports 0, even if it exited politely when told to stop.
std::optional<int> exit_status_of(const StoredJob& record) {
  if (!record.ended) return std::nullopt;
  if (record.job.state == JobState::finished) return 0;
  return record.latest && record.latest->first_failure ? record.latest->first_failure->status.value_or(1) : 1;
}

}  // namespace

JobView view_of(const StoredJob& record) {
  const JobRequest& request = *record.job.request;
  JobView view{.id = record.job.id,
               .name = request.name,
               .user = request.user,
               .queue = request.queue,
               .state = record.job.state,
               .reason = reason_for(record),
               .attempts = record.job.attempts,
               .pods = request.pods(),
               .gpus = request.gpus(),
               .gpu_memory = request.groups.front().shape.gpu_memory,
               .priority = request.priority,
               .command = record.command,
               .submitted = record.job.submitted,
               .ended = record.ended,
               .exit_status = exit_status_of(record)};
  view.doubt = record.doubt;
  view.held = !record.ended && (record.job.conditions.withheld || record.job.parked);
  if (const auto& task = record.job.task) {
    view.array = task->array;
    view.array_index = task->index;
  }
  if (const auto& attempt = record.job.attempt) {
    view.pods_running = static_cast<int>(std::ranges::count(attempt->pods, PodState::placed, &Pod::state));
  }
  if (record.latest) {
    view.started = record.latest->started;
    view.places = record.latest->places;
  }
  return view;
}

WhyView view_of(const StoredJob& record, const Explanation& explanation) {
  WhyView view{.id = record.job.id,
               .state = record.job.state,
               .reason = explanation.reason.empty() ? reason_for(record) : explanation.reason,
               .remedy = explanation.remedy,
               .never_fits = explanation.never_fits,
               .expected_start = explanation.start,
               .ended = record.ended};
  view.doubt = record.doubt;
  if (record.latest) view.started = record.latest->started;
  // A policy that goes by time limits takes a job without one to run for a year, which is no forecast.
  if (const auto& ladder = record.job.forecast.ladder; ladder[0] < kLongestForecast) {
    view.run_time_p50 = ladder[0];
    view.run_time_p75 = ladder[1];
  }
  return view;
}

NodeView view_of(const NodeSummary& node, const NodeStranding& stranding, const StoredNode& stored) {
  NodeView view{.name = node.spec.name,
                .state = node.state,
                .reason = stored.drain_reason,
                .host = stored.host,
                .emulated = stored.emulated,
                .gpu_model = node.spec.gpu_model,
                .gpus = node.spec.gpus,
                .gpus_held = node.gpus_held,
                .gpu_memory = node.spec.gpu_memory,
                .gpu_memory_held = node.gpu_memory_held,
                .cpus = node.spec.cpus,
                .cpus_held = node.cpus_held,
                .memory = node.spec.memory,
                .memory_held = node.memory_held,
                .resources = without_pod_slots(node.spec.resources),
                .labels = node.spec.labels,
                .fragmented = stranding.fragmented};
  for (std::size_t cause = 0; cause < stranding.gpus.size(); ++cause)
    view.stranded_gpus.emplace(kStrandCauseNames.at(cause), stranding.gpus.at(cause));
  return view;
}

void show_health(NodeView& view, const std::vector<Gate>& gates, DeviceSet being_probed) {
  const auto append = [](std::string& text, const std::string& more) {
    text += (text.empty() ? "" : "; ") + more;
  };
  view.devices.resize(view.gpus);
  const DeviceSet all = DeviceSet::first(view.gpus);
  for (const int device : being_probed& all) {
    if (view.devices[device].health == "ok") view.devices[device].health = "probing";
  }
  for (const Gate& gate : gates) {
    for (const int device : gate.whole_node ? all : gate.devices& all) {
      view.devices[device].health = "gated";
      append(view.devices[device].health_note, gate.evidence);
    }
    if (!gate.whole_node) continue;
    if (view.state == NodeState::ready) view.state = NodeState::drained;
    append(view.reason, gate.evidence);
  }
}

QueuesView view_of(const std::vector<QueueSummary>& queues, Duration window, const PredictionError& error) {
  QueuesView view{.window = window, .prediction_error = error};
  for (const QueueSummary& queue : queues) {
    view.queues.push_back({.name = queue.spec.name,
                           .parent = queue.spec.parent,
                           .depth = queue.depth,
                           .guarantee = queue.spec.guarantee,
                           .limit = queue.spec.limit,
                           .weight = queue.spec.weight,
                           .gpus_held = queue.gpus_held,
                           .jobs_waiting = queue.jobs_waiting,
                           .gpus_wanted = queue.gpus_wanted,
                           .gpu_hours_owed = queue.hours_owed,
                           .gpu_hours_received = queue.hours_received});
  }
  return view;
}

}  // namespace quoin
