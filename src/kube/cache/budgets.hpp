#pragma once

#include <optional>
#include <span>
#include <string>

#include "kube/cache/named_store.hpp"
#include "kube/cache/pods.hpp"

namespace quoin::kube::inline cache {

struct DisruptionBudget {
  std::optional<LabelSelector> pods;  // Unset: none.
  std::int64_t allowed = 0;

  bool operator==(const DisruptionBudget&) const = default;
};

DisruptionBudget read_disruption_budget(KubeJson object);

// The one, as namespace/name, for which the API server would refuse some of these evictions.
std::optional<std::string> first_broken_budget(const NamedStore<DisruptionBudget>& budgets,
                                               std::span<const KubePod* const> pods);

}  // namespace quoin::kube::inline cache
