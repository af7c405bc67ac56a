#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/units.hpp"
#include "kube/client/json_view.hpp"

namespace quoin::kube::inline cache {

constexpr std::string_view kGpuResource = "nvidia.com/gpu";

// Quantities saturate here, where two can still be added.
constexpr std::int64_t kLargestQuantity = std::int64_t{1} << 61;

// A Kubernetes quantity times 10^`shift`, rounded up. Unset if it is malformed or negative.
std::optional<std::int64_t> parse_quantity(std::string_view text, int shift = 0);

// By resource: millicores for `cpu`, and whole units for the rest.
using ResourceCounts = std::map<std::string, std::int64_t, std::less<>>;

// A resource list. What cannot be read counts as `unreadable`.
ResourceCounts read_resource_list(KubeJson list, std::int64_t unreadable);

// The most of a resource that a node is taken to have, so that the engine's sums cannot overflow.
std::int64_t most_of_resource(std::string_view name);

// What the kubelet sets aside for a pod.
ResourceCounts effective_request(KubeJson pod);

inline bool is_sidecar(KubeJson init_container) { return init_container["restartPolicy"].view() == "Always"; }

}  // namespace quoin::kube::inline cache
