#include "api/overview.hpp"
#include "codec/codec.hpp"

namespace quoin {

static void map_fields(Fields& field, MappedNode& node) {
  field("name", node.name);
  field("state", node.state);
  field("reason", node.reason);
  field("gpu_model", node.gpu_model);
  field("emulated", node.emulated);
  field("labels", node.labels);
  field("held", node.held);
  field("used", node.used);
  field("job", node.job);
  field("marks", node.marks);
  field("notes", node.notes);
}

static void map_fields(Fields& field, JobLine& job) {
  field("id", job.id);
  field("name", job.name);
  field("user", job.user);
  field("queue", job.queue);
  field("gpus", job.gpus);
  field("since", job.since);
  field("reason", job.reason);
  field("expected_start", job.expected_start);
  field("use", job.use);
}

static void map_fields(Fields& field, IdleHolder& holder) {
  field("user", holder.user);
  field("gpus", holder.gpus);
  field("gpu_hours", holder.gpu_hours);
  field("jobs", holder.jobs);
  field("foreign_gpus", holder.foreign_gpus);
}

static void map_fields(Fields& field, OverviewTotals& totals) {
  field("gpus", totals.gpus);
  field("gpus_emulated", totals.gpus_emulated);
  field("gpus_out", totals.gpus_out);
  field("gpus_measured", totals.gpus_measured);
  field("gpus_used", totals.gpus_used);
  field("gpus_held", totals.gpus_held);
  field("gpus_idle", totals.gpus_idle);
  field("jobs_running", totals.jobs_running);
  field("jobs_waiting", totals.jobs_waiting);
  field("gpus_wanted", totals.gpus_wanted);
}

void map_fields(Fields& field, Overview& overview) {
  field("time", overview.time);
  field("features", overview.features);
  field("levels", overview.levels);
  field("signals", overview.signals);
  field("totals", overview.totals);
  field("nodes", overview.nodes);
  field("running", overview.running);
  field("waiting", overview.waiting);
  field("idle", overview.idle);
}

}  // namespace quoin
