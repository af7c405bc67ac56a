// What a second of a job's delay costs. It rises with the job's size, and by a factor of e with each
// `reserve_after` that the job has waited.
//
// All waiting jobs age at the same rate, so their order never changes as time passes. A cost can therefore be
// kept as the time at which it was 1, and the earlier of two is the dearer.

#pragma once

#include "core/context/context.hpp"
#include "core/jobs/job_entry.hpp"

namespace quoin::core::inline jobs {

Time cost_of_delay(const Context& context, const JobEntry& entry);

// Its cost of delay over the GPU time that it is expected to take yet, kept in the same way.
Time rank_by_cost_of_delay(const Context& context, const JobEntry& entry);

// How many times dearer `one` is than `other`.
double times_dearer(const Settings& settings, Time one, Time other);

// Whether the job may have to yield to its own priority after a time slice.
inline bool takes_turns(const Settings& settings, const JobRequest& request) {
  return settings.time_slice && settings.preemption && request.resumes();
}

}  // namespace quoin::core::inline jobs
