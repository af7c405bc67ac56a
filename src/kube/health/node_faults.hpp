#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "kube/cache/objects.hpp"

namespace quoin::kube::inline health {

// Its value is the name of the check that gates the node.
constexpr std::string_view kGateTaintKey = "quoin/gated";
constexpr std::string_view kConditionCheckPrefix = "condition-";

// The evidence of each condition that makes a node unfit for GPU work, by the name of its check.
std::map<std::string, std::string> faulty_conditions_of(const KubeNode& node);

std::optional<std::string> gate_taint_of(const KubeNode& node);  // Its value.

}  // namespace quoin::kube::inline health
