#include "core/explain/tied.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace quoin {

std::optional<std::string> narrow_by_ties(const Ledger& ledger, const Demand& demand, const Shape& shape,
                                          std::vector<NodeId>& nodes) {
  if (!shape.ties) return std::nullopt;
  const ShapeTies& ties = *shape.ties;
  const auto leaves_none = [&](const auto& passes) {
    std::erase_if(nodes, [&](NodeId node) { return !passes(node); });
    return nodes.empty();
  };
  if (leaves_none([&](NodeId node) { return ties.allows(node); }))
    return "no node that its selectors, tolerations and volumes allow is open to it";
  for (const Neighbours& sought : ties.seeks) {
    if (leaves_none([&](NodeId node) { return ledger.inventory().label_of(node, sought.label) != nullptr; }))
      return fmt::format("its pod affinity needs the label '{}', which no node that it may use has",
                         sought.label);
  }
  // What it seeks may be a pod of its own gang, which is not placed yet.
  const bool brings_its_own = demand.seeks_within && demand.seeks_outside.empty() && demand.groups.size() > 1;
  if (!brings_its_own &&
      leaves_none([&](NodeId node) { return ledger.marks().finds_all_sought(node, ties); }))
    return "no node that it may use is near the pods that its pod affinity asks for";
  if (leaves_none([&](NodeId node) { return !ledger.marks().meets_a_clash(node, ties); }))
    return "anti-affinity, its own or another pod's, rules out every node that it may use";
  return std::nullopt;
}

std::string under_ties(const Ledger& ledger, const Demand& demand) {
  std::set<std::string_view> names;
  for (const Demand::Group& group : demand.groups) {
    if (!group.shape.ties) continue;
    const ShapeTies& ties = *group.shape.ties;
    if (!ties.seeks.empty()) names.insert("pod affinity");
    if (!ties.avoids.empty()) names.insert("anti-affinity");
    for (int position = 0; position < ledger.topology().size(); ++position) {
      const NodeId node = ledger.topology().node_at(position);
      if (!ties.allows(node)) names.insert("its selectors, tolerations and volumes");
      if (ledger.marks().meets_a_clash(node, ties)) names.insert("anti-affinity");
    }
  }
  return names.empty() ? "" : fmt::format(" (as limited by {})", fmt::join(names, ", and by "));
}

}  // namespace quoin
