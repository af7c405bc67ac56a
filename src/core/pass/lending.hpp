#pragma once

#include "core/lifecycle/lifecycle.hpp"

namespace quoin::core::inline pass {

// Starts a job of one pod, if it is preemptible and checkpoints, in GPUs that owners hold and do not use.
bool try_to_start_as_guest(const View& view, Lifecycle& lifecycle, const JobEntry& entry);

// Stops the guests on the node whose owners need their GPUs again.
void stop_guests_in_the_way(const View& view, Lifecycle& lifecycle, NodeId node);

}  // namespace quoin::core::inline pass
