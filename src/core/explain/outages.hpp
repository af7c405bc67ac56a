#pragma once

#include <optional>

#include "core/view/view.hpp"

namespace quoin::core::inline explain {

// Set if gates, probes, or nodes that are drained or down keep the waiting job from starting.
std::optional<Cause> explain_by_outages(const View& view, const JobEntry& entry);

}  // namespace quoin::core::inline explain
