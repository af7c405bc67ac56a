#pragma once

#include <vector>

#include "core/view/view.hpp"

namespace quoin::core::inline preempt {

struct Victim {
  const JobEntry* entry = nullptr;
  JobId id;
  QuotaRequest quota;
  double loss = 0;          // In GPU-seconds: its work, and the GPUs that it would give up for nothing.
  MilliGpus shortfall;      // By how much its going alone would leave its queues below their guarantees.
  double loss_per_gpu = 0;  // Counting only as many GPUs as the waiting job could use.
  bool leaving = false;     // It is already stopping, so it costs nothing.
  bool ignores_guarantee = false;  // No guarantee covers it: it is a guest, or it gets other seats at once.
};

struct Victims {
  std::vector<Victim> cheapest_first;  // For each GPU that the waiting job could use.
  bool some_just_started = false;      // They are left out, since the driver has yet to start them.
};

// False if no running job could be evicted for `waiting`. It looks at no job.
bool might_have_victims(const View& view, const QuotaRequest& waiting);

// Jobs that have had their turn, each with its rank as a part of the waiting job's. The least goes first.
using Yielding = std::map<JobId, double>;

// The jobs on these nodes that `waiting` may evict, each taken alone, and those on their way out.
Victims possible_victims(const View& view, const QuotaRequest& waiting, const Yielding& yielding,
                         Range nodes);

// The running jobs that save when told to stop, and are smaller than `waiting` and of no higher priority.
Victims movable_jobs(const View& view, const QuotaRequest& waiting);

}  // namespace quoin::core::inline preempt
