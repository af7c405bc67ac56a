#pragma once

#include "model/cluster.hpp"
#include "workload/trace.hpp"

namespace quoin::inline workload {

// Adds to the cluster each queue that the trace implies and the cluster does not declare, and notes it.
void adopt_implied_queues(Trace& trace, Cluster& cluster);

// Declares each queue that jobs name and the cluster lacks, free to use any node.
void admit_every_queue(Trace& trace, Cluster& cluster);

// The same without a note. Returns how many queues it declared.
std::int64_t admit_queues_of(const Trace& trace, Cluster& cluster);

}  // namespace quoin::inline workload
