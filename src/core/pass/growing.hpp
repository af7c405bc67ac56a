#pragma once

#include "core/lifecycle/lifecycle.hpp"

namespace quoin::core::inline pass {

// Starts all the pods that a running gang lacks of its minimum, or none.
bool try_to_complete_gang(const View& view, Lifecycle& lifecycle, const JobEntry& entry);

// Starts one more pod of a job that is placed pod by pod, or has room to grow.
bool try_to_start_one_pod(const View& view, Lifecycle& lifecycle, const JobEntry& entry);

}  // namespace quoin::core::inline pass
