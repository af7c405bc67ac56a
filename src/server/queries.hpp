#pragma once

#include <vector>

#include "api/messages.hpp"
#include "server/controller.hpp"

// What users ask about the running scheduler. None of these changes anything.
namespace quoin {

JobView describe_job(Controller& controller, const StoredJob& record);
WhyView describe_why(Controller& controller, const StoredJob& record);
QueuesView describe_queues(Controller& controller);
std::vector<NodeView> describe_nodes(Controller& controller);

}  // namespace quoin
