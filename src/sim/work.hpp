#pragma once

#include "workload/trace.hpp"

// Arithmetic on a job's progress through its phases. At a pace below 1 busy phases take longer, and idle ones
// do not.
namespace quoin::sim {

// Seconds for which one of a job's GPUs computes over the first `progress` of it.
double seconds_computed(const Behaviour& behaviour, MilliGpus share, Duration progress);

Duration time_to_advance(const Behaviour& behaviour, Duration from, Duration to, double pace);

// Within one busy phase.
Duration time_to_make(Duration progress, double pace);  // kForever at a pace of 0.
Duration progress_in(Duration elapsed, double pace);

struct PhaseAhead {
  MilliGpus level;
  Duration end{};  // The progress at which the level changes or the job is done.
};

PhaseAhead phase_at(const TraceJob& job, Duration progress);

// What one pod takes of a named resource while it is busy.
Amount amount_used(const Behaviour& behaviour, const PodShape& shape, std::string_view name);

// What is left of `progress` after falling back to the last checkpoint.
Duration last_checkpoint(const JobRequest& request, Duration progress);

}  // namespace quoin::sim
