#include "api/overview.hpp"
#include "codec/codec.hpp"

namespace quoin::inline api {

static void map_fields(Fields& field, MappedNode& node) {
  QUOIN_FIELDS(field, node, name, state, reason, gpu_model, emulated, labels, held, used, job, marks, notes);
}

static void map_fields(Fields& field, JobLine& job) {
  QUOIN_FIELDS(field, job, id, name, user, queue, gpus, since, reason, expected_start, use);
}

static void map_fields(Fields& field, IdleHolder& holder) {
  QUOIN_FIELDS(field, holder, user, gpus, gpu_hours, jobs, foreign_gpus);
}

static void map_fields(Fields& field, OverviewTotals& totals) {
  QUOIN_FIELDS(field, totals, gpus, gpus_emulated, gpus_out, gpus_measured, gpus_used, gpus_held, gpus_idle,
               jobs_running, jobs_waiting, gpus_wanted);
}

void map_fields(Fields& field, Overview& overview) {
  QUOIN_FIELDS(field, overview, time, features, levels, signals, totals, nodes, running, waiting, idle);
}

}  // namespace quoin::inline api
