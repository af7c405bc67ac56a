#include "api/use_views.hpp"

#include "codec/codec.hpp"

namespace quoin {

void map_fields(Fields& field, GpuView& gpu) {
  field("held", gpu.held);
  field("jobs", gpu.jobs);
  field("foreign_users", gpu.foreign_users);
  field("used", gpu.used);
  field("signal", gpu.signal);
  field("memory_used", gpu.memory_used);
  field("watts", gpu.watts);
  field("celsius", gpu.celsius);
  field("health", gpu.health);
  field("health_note", gpu.health_note);
  field("idle_since", gpu.idle_since);
  field("foreign_idle", gpu.foreign_idle);
}

void map_fields(Fields& field, JobUseView& use) {
  field("activity", use.activity);
  field("guest", use.guest);
  field("gpus_used", use.gpus_used);
  field("signal", use.signal);
  field("gpu_memory_used", use.gpu_memory_used);
  field("cpus_used", use.cpus_used);
  field("memory_used", use.memory_used);
  field("io_per_second", use.io_per_second);
  field("starved_by", use.starved_by);
  field("idle_since", use.idle_since);
  field("reclaim_at", use.reclaim_at);
}

void map_fields(Fields& field, UsePoint& point) {
  field("time", point.time);
  field("gpus_used", point.gpus_used);
  field("gpu_memory_used", point.gpu_memory_used);
  field("cpus_used", point.cpus_used);
}

}  // namespace quoin
