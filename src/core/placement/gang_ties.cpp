#include "core/placement/gang_ties.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace quoin {
namespace {

bool starts_with_mark(const Demand::Group& group, const std::string& mark) {
  return group.minimum > 0 && group.shape.ties && group.shape.ties->carries(mark);
}

bool starts_with_mark(const Demand& demand, const std::string& mark) {
  return std::ranges::any_of(demand.groups, [&](const auto& group) { return starts_with_mark(group, mark); });
}

std::span<const Neighbours> seeks_of(const Demand::Group& group) {
  if (group.minimum == 0 || !group.shape.ties) return {};
  return group.shape.ties->seeks;
}

std::vector<int> sought_groups_first(const Demand& demand) {
  std::vector<int> order;
  std::vector<int> left = demand.largest_first;
  const auto is_ready = [&](int group) {
    return demand.groups[group].minimum > 0 &&
           std::ranges::all_of(seeks_of(demand.groups[group]), [&](const Neighbours& sought) {
             const auto has_it = [&](int other) {
               return starts_with_mark(demand.groups[other], sought.mark);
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
    return ours.shape.ties && std::ranges::any_of(other.groups, [&](const Demand::Group& theirs) {
             return theirs.shape.ties && related(*ours.shape.ties, *theirs.shape.ties);
           });
  });
}

// By label and value, from the first of the scope's nodes that has it to the last.
using LabelRanges = std::map<std::string, std::map<std::string, Range>>;

LabelRanges ranges_of_sought_labels(const Ledger& ledger, const Scope& scope) {
  LabelRanges ranges;
  for (const Demand::Group& group : scope.demand->groups) {
    for (const Neighbours& sought : seeks_of(group)) {
      if (starts_with_mark(*scope.demand, sought.mark)) ranges[sought.label];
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

void describe_ties(Demand& demand) {
  for (const Demand::Group& group : demand.groups) {
    demand.tied = demand.tied || group.shape.ties;
    for (const Neighbours& sought : seeks_of(group)) {
      if (starts_with_mark(demand, sought.mark)) {
        demand.seeks_within = true;
      } else {
        demand.seeks_outside.push_back(sought.mark);
      }
    }
  }
  demand.placing_order = demand.seeks_within ? sought_groups_first(demand) : demand.largest_first;
}

bool seeks_in_vain(const Ledger& ledger, const Demand& demand) {
  return std::ranges::any_of(demand.seeks_outside,
                             [&](const std::string& mark) { return !ledger.marks().is_anywhere(mark); });
}

bool clash(const Demand& one, const Demand& other) {
  return any_groups_are(
      one, other, [](const ShapeTies& ours, const ShapeTies& theirs) { return ours.clashes_with(theirs); });
}

bool seeks_any_of(const Demand& seeker, const Demand& other) {
  return any_groups_are(seeker, other, [](const ShapeTies& ours, const ShapeTies& theirs) {
    return theirs.carries_any(ours.seeks);
  });
}

std::vector<Foothold> footholds_in(const Ledger& ledger, const Scope& scope) {
  const Demand& demand = *scope.demand;
  const Shape& first = demand.groups[demand.placing_order.front()].shape;
  const LabelRanges ranges = ranges_of_sought_labels(ledger, scope);
  std::vector<Foothold> footholds;
  std::set<std::vector<std::string>> seen;
  for_each_candidate(ledger, scope, first, [&](NodeId node) {
    std::vector<std::string> values;
    for (const auto& [label, by_value] : ranges) {
      const std::string* value = ledger.inventory().label_of(node, label);
      if (value == nullptr) return;
      values.push_back(*value);
    }
    if (ledger.room(node, first, 1) == 0 || !seen.insert(std::move(values)).second) return;
    Foothold& foothold = footholds.emplace_back(Foothold{ledger.inventory().node(node).position});
    for (const Demand::Group& group : demand.groups) {
      Range& range = foothold.ranges.emplace_back(scope.nodes);
      for (const Neighbours& sought : seeks_of(group)) {
        if (!starts_with_mark(demand, sought.mark)) continue;
        const Range domain = ranges.at(sought.label).at(*ledger.inventory().label_of(node, sought.label));
        range = {std::max(range.begin, domain.begin), std::min(range.end, domain.end)};
      }
    }
  });
  return footholds;
}

}  // namespace quoin
