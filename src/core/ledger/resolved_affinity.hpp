#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "model/ids.hpp"
#include "model/request.hpp"

namespace quoin::core::inline ledger {

// The nodes that a name now stands for. It changes in place, under the shapes that share it.
struct NamedNodes {
  std::vector<bool> members;  // By id.
  bool defined = false;

  [[nodiscard]] bool contains(NodeId node) const {
    return node.value() < members.size() && members[node.value()];
  }
};

// Affinity, with the name of its node set looked up.
struct ResolvedAffinity : Affinity {
  std::shared_ptr<const NamedNodes> nodes;  // Null: any node.

  [[nodiscard]] bool allows(NodeId node) const { return !nodes || nodes->contains(node); }
  [[nodiscard]] bool matches(const std::string& selector) const {
    return std::ranges::count(matched_by, selector) > 0;
  }
  [[nodiscard]] bool matches_any(const std::vector<PodAffinityTerm>& named) const {
    return std::ranges::any_of(named, [&](const PodAffinityTerm& some) { return matches(some.selector); });
  }
  [[nodiscard]] bool may_be_first() const {
    return std::ranges::all_of(pod_affinity,
                               [&](const PodAffinityTerm& some) { return matches(some.selector); });
  }
  // It matches its own terms, so where one such pod goes limits where the next may.
  [[nodiscard]] bool constrains_its_peers() const {
    return matches_any(pod_affinity) || matches_any(anti_affinity);
  }
  [[nodiscard]] bool conflicts_with(const ResolvedAffinity& other) const {
    return matches_any(other.anti_affinity) || other.matches_any(anti_affinity);
  }
};

}  // namespace quoin::core::inline ledger
