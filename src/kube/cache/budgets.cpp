#include "kube/cache/budgets.hpp"

#include <map>

namespace quoin::kube::inline cache {

DisruptionBudget read_disruption_budget(KubeJson object) {
  const KubeJson status = object["status"];
  const bool processed = status["observedGeneration"].integer() >= object["metadata"]["generation"].integer();
  return {.pods = read_label_selector(object["spec"]["selector"]),
          .allowed = processed ? status["disruptionsAllowed"].integer().value_or(0) : 0};
}

std::optional<std::string> first_broken_budget(const NamedStore<DisruptionBudget>& budgets,
                                               std::span<const KubePod* const> pods) {
  std::map<std::string, std::int64_t> spent;
  std::optional<std::string> broken;
  for (const KubePod* pod : pods) {
    if (pod->phase != PodPhase::running || pod->deleting) continue;
    int covering = 0;
    budgets.for_each(pod->in_namespace + "/", [&](const std::string& name, const DisruptionBudget& budget) {
      if (broken || !budget.pods || !budget.pods->matches(pod->details->labels)) return;
      ++covering;
      ++spent[name];
      if (covering > 1 || spent[name] > budget.allowed) broken = name;
    });
  }
  return broken;
}

}  // namespace quoin::kube::inline cache
