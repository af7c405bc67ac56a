#pragma once

#include <string>
#include <vector>

#include "api/messages.hpp"

// Measured use, in words.
namespace quoin::cli {

std::string describe_gpus_used(const std::optional<JobUseView>& use);  // "1.5", or "?" if it is unknown
// What is remarkable in it, such as "idle for 5m". Empty if nothing is.
std::string describe_activity(const JobUseView& use, Time now);
std::string describe_host_use(const JobUseView& use);

std::string describe_gpus_used(const NodeView& node);
// The GPUs that are skipped, or in use outside Quoin. Empty if there are none.
std::string foreign_and_skipped_gpus(const std::vector<NodeView>& nodes, Time now);

}  // namespace quoin::cli
