#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/request.hpp"

// A pod that asks for nothing still costs processes. So a live node has only so many slots, which the engine
// counts as a named resource, and each pod needs one.
namespace quoin::server {

constexpr std::int64_t kPodSlotsPerNode = 256;

NodeSpec with_pod_slots(NodeSpec node);
NamedAmounts without_pod_slots(NamedAmounts resources);
void need_pod_slots(JobRequest& request);

// This holds even under a policy that reserves no named resources.
std::optional<std::string> why_too_many_pods(const JobRequest& request, std::int64_t nodes);

}  // namespace quoin::server
