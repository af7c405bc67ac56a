#include "kube/cache/node_sets.hpp"

namespace quoin::kube::inline cache {

AdmittedNodes::Name AdmittedNodes::name_for(const NodeRule& rule) {
  Admitted& admitted = sets_[rule];
  if (!admitted.name) admitted.name = std::make_shared<const std::string>("nodes-" + std::to_string(++made_));
  return admitted.name;
}

bool AdmittedNodes::update(const NodeRule& rule, Admitted& admitted,
                           const std::set<std::string>& changed) const {
  if (!admitted.reported) {
    nodes_.for_each("", [&](const std::string& name, const SeenNode& seen) {
      if (rule.admits(seen)) admitted.nodes.insert(admitted.nodes.end(), name);
    });
    admitted.reported = true;
    return true;
  }
  bool differs = false;
  for (const std::string& name : changed) {
    const SeenNode* seen = nodes_.find(name);
    differs |= seen != nullptr && rule.admits(*seen) ? admitted.nodes.insert(name).second
                                                     : admitted.nodes.erase(name) > 0;
  }
  return differs;
}

void AdmittedNodes::report(CacheChanges& changes) {
  for (auto at = sets_.begin(); at != sets_.end();) {
    auto& [rule, admitted] = *at;
    if (admitted.name.use_count() == 1) {
      if (admitted.reported) changes.node_sets[*admitted.name] = std::nullopt;
      at = sets_.erase(at);
      continue;
    }
    if (update(rule, admitted, changes.nodes)) {
      changes.node_sets[*admitted.name].emplace(admitted.nodes.begin(), admitted.nodes.end());
    }
    ++at;
  }
}

}  // namespace quoin::kube::inline cache
