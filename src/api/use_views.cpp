#include "api/use_views.hpp"

#include "codec/codec.hpp"

namespace quoin::inline api {

void map_fields(Fields& field, GpuView& gpu) {
  QUOIN_FIELDS(field, gpu, held, jobs, foreign_users, used, signal, memory_used, watts, celsius, health,
               health_note, idle_since, foreign_idle);
}

void map_fields(Fields& field, JobUseView& use) {
  QUOIN_FIELDS(field, use, activity, guest, gpus_used, signal, gpu_memory_used, cpus_used, memory_used,
               io_per_second, starved_by, idle_since, reclaim_at);
}

void map_fields(Fields& field, UsePoint& point) {
  QUOIN_FIELDS(field, point, time, gpus_used, gpu_memory_used, cpus_used);
}

}  // namespace quoin::inline api
