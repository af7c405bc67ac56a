#include "server/pod_slots.hpp"

#include <fmt/core.h>

#include "base/format.hpp"

namespace quoin::server {
namespace {

constexpr const char* kPodSlot = "pod slot";

}  // namespace

NodeSpec with_pod_slots(NodeSpec node) {
  node.resources[kPodSlot] = whole_amount(kPodSlotsPerNode);
  return node;
}

NamedAmounts without_pod_slots(NamedAmounts resources) {
  resources.erase(kPodSlot);
  return resources;
}

void need_pod_slots(JobRequest& request) {
  for (PodGroup& group : request.groups) group.shape.needs[kPodSlot] = whole_amount(1);
}

std::optional<std::string> why_too_many_pods(const JobRequest& request, std::int64_t nodes) {
  if (request.pods() <= nodes * kPodSlotsPerNode) return std::nullopt;
  return fmt::format("it has {}, and the cluster has {} of at most {} pods each",
                     plural(request.pods(), "pod"), plural(nodes, "node"), kPodSlotsPerNode);
}

}  // namespace quoin::server
