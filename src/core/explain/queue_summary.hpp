#pragma once

#include "core/view/view.hpp"
#include "model/summaries.hpp"

namespace quoin::core::inline explain {

// Each queue, followed by those below it.
std::vector<QueueSummary> summarize_queues(const View& view);

}  // namespace quoin::core::inline explain
