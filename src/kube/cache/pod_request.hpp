#pragma once

#include <string_view>

#include "kube/cache/pods.hpp"

namespace quoin::kube::inline cache {

// The shape, request and mistake of a pod on its own, from its spec, labels and annotations.
// `gang_title` is empty if it has none.
PodPlan stated_plan(const KubePod& pod, std::string_view gang_title, const Rules& rules);

}  // namespace quoin::kube::inline cache
