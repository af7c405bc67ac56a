#pragma once

#include <vector>

#include "api/messages.hpp"
#include "model/stranding.hpp"
#include "model/summaries.hpp"
#include "server/stored_job.hpp"
#include "server/stored_node.hpp"

// The server's and the engine's knowledge, as users see it.
namespace quoin {

// Why a job waits is the engine's to say, and is left out.
JobView view_of(const StoredJob& record);
WhyView view_of(const StoredJob& record, const Explanation& explanation);
NodeView view_of(const NodeSummary& node, const NodeStranding& stranding, const StoredNode& stored);
void show_health(NodeView& view, const std::vector<Gate>& gates, DeviceSet being_probed);
QueuesView view_of(const std::vector<QueueSummary>& queues, Duration window, const PredictionError& error);

}  // namespace quoin
