#include "core/placement/gang_affinity.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace quoin::core::inline placement {
namespace {

bool minimum_matches(const Demand::Group& group, const std::string& selector) {
  return group.minimum > 0 && group.shape.affinity && group.shape.affinity->matches(selector);
}

bool minimum_matches(const Demand& demand, const std::string& selector) {
  return std::ranges::any_of(demand.groups,
                             [&](const auto& group) { return minimum_matches(group, selector); });
}

std::span<const PodAffinityTerm> affinity_terms_of(const Demand::Group& group) {
  if (group.minimum == 0 || !group.shape.affinity) return {};
  return group.shape.affinity->pod_affinity;
}

std::vector<int> required_groups_first(const Demand& demand) {
  std::vector<int> order;
  std::vector<int> left = demand.largest_first;
  const auto is_ready = [&](int group) {
    return demand.groups[group].minimum > 0 &&
           std::ranges::all_of(affinity_terms_of(demand.groups[group]), [&](const PodAffinityTerm& required) {
             const auto has_it = [&](int other) {
               return minimum_matches(demand.groups[other], required.selector);
             };
             return has_it(group) || std::ranges::none_of(left, has_it);
           });
  };
  while (!left.empty()) {
    const auto ready = std::ranges::find_if(left, is_ready);
    order.push_back(ready == left.end() ? left.front() : *ready);
    std::erase(left, order.back());
  }
  return order;
}

template <typename Related>
bool any_groups_are(const Demand& one, const Demand& other, Related related) {
  return std::ranges::any_of(one.groups, [&](const Demand::Group& ours) {
    return ours.shape.affinity && std::ranges::any_of(other.groups, [&](const Demand::Group& theirs) {
             return theirs.shape.affinity && related(*ours.shape.affinity, *theirs.shape.affinity);
           });
  });
}

// By label and value, from the first of the scope's nodes that has it to the last.
using LabelRanges = std::map<std::string, std::map<std::string, Range>>;

LabelRanges ranges_of_topology_keys(const Ledger& ledger, const Scope& scope) {
  LabelRanges ranges;
  for (const Demand::Group& group : scope.demand->groups) {
    for (const PodAffinityTerm& required : affinity_terms_of(group)) {
      if (minimum_matches(*scope.demand, required.selector)) ranges[required.topology_key];
    }
  }
  for (auto& [label, by_value] : ranges) {
    for (int at = scope.nodes.begin; at < scope.nodes.end; ++at) {
      const std::string* value = ledger.inventory().label_of(ledger.topology().node_at(at), label);
      if (value != nullptr) by_value.try_emplace(*value, Range{at, at}).first->second.end = at + 1;
    }
  }
  return ranges;
}

}  // namespace

void describe_affinity(Demand& demand) {
  for (const Demand::Group& group : demand.groups) {
    demand.has_affinity = demand.has_affinity || group.shape.affinity;
    for (const PodAffinityTerm& required : affinity_terms_of(group)) {
      if (minimum_matches(demand, required.selector)) {
        demand.has_internal_affinity = true;
      } else {
        demand.external_selectors.push_back(required.selector);
      }
    }
  }
  demand.placing_order = demand.has_internal_affinity ? required_groups_first(demand) : demand.largest_first;
}

bool lacks_affinity_peers(const Ledger& ledger, const Demand& demand) {
  return std::ranges::any_of(demand.external_selectors, [&](const std::string& selector) {
    return !ledger.affinities().is_anywhere(selector);
  });
}

bool conflict(const Demand& one, const Demand& other) {
  return any_groups_are(one, other, [](const ResolvedAffinity& ours, const ResolvedAffinity& theirs) {
    return ours.conflicts_with(theirs);
  });
}

bool has_affinity_for(const Demand& pod, const Demand& other) {
  return any_groups_are(pod, other, [](const ResolvedAffinity& ours, const ResolvedAffinity& theirs) {
    return theirs.matches_any(ours.pod_affinity);
  });
}

std::vector<Anchor> anchors_in(const Ledger& ledger, const Scope& scope) {
  const Demand& demand = *scope.demand;
  const Shape& first = demand.groups[demand.placing_order.front()].shape;
  const LabelRanges ranges = ranges_of_topology_keys(ledger, scope);
  std::vector<Anchor> anchors;
  std::set<std::vector<std::string>> seen;
  for_each_candidate(ledger, scope, first, [&](NodeId node) {
    std::vector<std::string> values;
    for (const auto& [label, by_value] : ranges) {
      const std::string* value = ledger.inventory().label_of(node, label);
      if (value == nullptr) return;
      values.push_back(*value);
    }
    if (ledger.room(node, first, 1) == 0 || !seen.insert(std::move(values)).second) return;
    Anchor& anchor = anchors.emplace_back(Anchor{ledger.inventory().node(node).position});
    for (const Demand::Group& group : demand.groups) {
      Range& range = anchor.ranges.emplace_back(scope.nodes);
      for (const PodAffinityTerm& required : affinity_terms_of(group)) {
        if (!minimum_matches(demand, required.selector)) continue;
        const Range domain =
            ranges.at(required.topology_key).at(*ledger.inventory().label_of(node, required.topology_key));
        range = {std::max(range.begin, domain.begin), std::min(range.end, domain.end)};
      }
    }
  });
  return anchors;
}

}  // namespace quoin::core::inline placement
