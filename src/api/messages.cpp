#include "api/messages.hpp"

#include <array>

#include "api/agent_protocol.hpp"
#include "codec/codec.hpp"

namespace quoin {

template <>
struct Codec<CauseJson> {
  static json::value write(const CauseJson& cause) { return parse_json(cause.text); }
  static CauseJson read(const json::value& value) { return {serialize_json(value)}; }
};

void map_fields(Fields& field, LaunchSpec& launch) {
  field("command", launch.command);
  field("directory", launch.directory);
  field("environment", launch.environment);
  field("stop_signal", launch.stop_signal);
  field("account", launch.account);
  field("umask", launch.umask);
  field("output", launch.output);
  field("lease", launch.lease);
  field("allocation", launch.allocation);
}

void map_fields(Fields& field, PodShape& shape) {
  field("gpus", shape.gpus);
  field("gpu_memory", shape.gpu_memory);
  field("cpus", shape.cpus);
  field("memory", shape.memory);
  field("needs", shape.needs);
  field("exclusive", shape.exclusive);
}

std::string name_of(const PodKey& key) {
  return fmt::format("{}.{}.{}.{}", key.job.value(), key.attempt, key.pod,
                     key.born.time_since_epoch().count());
}

void map_fields(Fields& field, PodKey& key) {
  field("job", key.job);
  field("attempt", key.attempt);
  field("pod", key.pod);
  field("born", key.born);
}

static void map_fields(Fields& field, GpuWatts& watts) {
  field("idle", watts.idle);
  field("full", watts.full);
}

void map_fields(Fields& field, NodeSpec& node) {
  field("name", node.name);
  field("gpus", node.gpus);
  field("gpu_model", node.gpu_model);
  field("gpu_memory", node.gpu_memory);
  field("cpus", node.cpus);
  field("memory", node.memory);
  field("resources", node.resources);
  field("labels", node.labels);
  field("gpu_links", node.gpu_links);
  field("gpu_watts", node.gpu_watts);
}

void map_fields(Fields& field, NodeChange& change) { field("reason", change.reason); }

void map_fields(Fields& field, Submission& submission) {
  field("request", submission.request);
  field("launch", submission.launch);
  field("key", submission.key);
  field("hold", submission.hold);
  field("after", submission.after);
  field("after_any", submission.after_any);
  field("array", submission.array);
}

std::string_view to_string(JobAction action) {
  constexpr std::array<std::string_view, 3> kNames = {"cancel", "hold", "release"};
  return kNames.at(static_cast<std::size_t>(action));
}

void map_fields(Fields& field, PodPlace& place) {
  field("pod", place.pod);
  field("node", place.node);
  field("gpus", place.gpus);
}

void map_fields(Fields& field, JobDoubt& doubt) {
  field("since", doubt.since);
  field("evidence", doubt.evidence);
}

void map_fields(Fields& field, JobView& job) {
  field("id", job.id);
  field("name", job.name);
  field("user", job.user);
  field("queue", job.queue);
  field("state", job.state);
  field("lost", job.lost);
  field("reason", job.reason);
  field("cause", job.cause);
  field("attempts", job.attempts);
  field("pods", job.pods);
  field("pods_running", job.pods_running);
  field("gpus", job.gpus);
  field("gpu_memory", job.gpu_memory);
  field("priority", job.priority);
  field("command", job.command);
  field("submitted", job.submitted);
  field("expected_start", job.expected_start);
  field("started", job.started);
  field("ended", job.ended);
  field("exit_status", job.exit_status);
  field("places", job.places);
  field("use", job.use);
  field("held", job.held);
  field("array", job.array);
  field("array_index", job.array_index);
  field("doubt", job.doubt);
}

void map_fields(Fields& field, WhyView& why) {
  field("id", why.id);
  field("state", why.state);
  field("reason", why.reason);
  field("cause", why.cause);
  field("eviction", why.eviction);
  field("remedy", why.remedy);
  field("never_fits", why.never_fits);
  field("expected_start", why.expected_start);
  field("started", why.started);
  field("ended", why.ended);
  field("run_time_p50", why.run_time_p50);
  field("run_time_p75", why.run_time_p75);
  field("gpus", why.gpus);
  field("use", why.use);
  field("doubt", why.doubt);
}

static void map_fields(Fields& field, QueueView& queue) {
  field("name", queue.name);
  field("parent", queue.parent);
  field("depth", queue.depth);
  field("guarantee", queue.guarantee);
  field("limit", queue.limit);
  field("weight", queue.weight);
  field("gpus_held", queue.gpus_held);
  field("jobs_waiting", queue.jobs_waiting);
  field("gpus_wanted", queue.gpus_wanted);
  field("gpu_hours_owed", queue.gpu_hours_owed);
  field("gpu_hours_received", queue.gpu_hours_received);
}

static void map_fields(Fields& field, PredictionError& error) {
  field("jobs", error.jobs);
  field("median_factor", error.median_factor);
  field("within_2x", error.within_2x);
}

void map_fields(Fields& field, QueuesView& view) {
  field("queues", view.queues);
  field("window", view.window);
  field("prediction_error", view.prediction_error);
}

std::optional<double> gpus_used_on(const NodeView& node) {
  std::optional<double> used;
  for (const GpuView& gpu : node.devices) {
    if (gpu.used) used = used.value_or(0) + *gpu.used;
  }
  return used;
}

void map_fields(Fields& field, NodeView& node) {
  field("name", node.name);
  field("state", node.state);
  field("reason", node.reason);
  field("host", node.host);
  field("emulated", node.emulated);
  field("gpu_model", node.gpu_model);
  field("gpus", node.gpus);
  field("gpus_held", node.gpus_held);
  field("gpu_memory", node.gpu_memory);
  field("gpu_memory_held", node.gpu_memory_held);
  field("cpus", node.cpus);
  field("cpus_held", node.cpus_held);
  field("memory", node.memory);
  field("memory_held", node.memory_held);
  field("resources", node.resources);
  field("labels", node.labels);
  field("stranded_gpus", node.stranded_gpus);
  field("fragmented", node.fragmented);
  field("devices", node.devices);
}

void map_fields(Fields& field, Refusal& refusal) { field("error", refusal.error); }

}  // namespace quoin
