#include "support/affinity_check.hpp"

#include <algorithm>
#include <span>

namespace quoin {
namespace {

bool matches_selector(const World::Tenant& pod, const std::string& selector) {
  return std::ranges::count(pod.shape.affinity.matched_by, selector) > 0;
}

bool is_neighbour(const World& world, const World::Tenant& pod, const World::Tenant& other,
                  const PodAffinityTerm& named) {
  const Labels& ours = world.nodes.at(pod.seat.node).spec.labels;
  const Labels& theirs = world.nodes.at(other.seat.node).spec.labels;
  return matches_selector(other, named.selector) && ours.contains(named.topology_key) &&
         theirs.contains(named.topology_key) && ours.at(named.topology_key) == theirs.at(named.topology_key);
}

}  // namespace

void check_start_against_affinity(const World& world, Time now, const Start& start) {
  const std::vector<PodGroup>& groups = world.jobs.at(start.job).request.groups;
  if (std::ranges::all_of(groups, [](const PodGroup& group) { return group.shape.affinity == Affinity(); }))
    return;
  std::vector<World::Tenant> pods;
  pods.reserve(start.pods.size());
  for (const auto& [rank, seat] : start.pods)
    pods.push_back({seat, groups[world.group_of(start, rank)].shape});
  for (const auto& [id, node] : world.nodes) {
    if (node.present) std::ranges::copy(world.tenants_of(id), std::back_inserter(pods));
  }
  for (const World::Tenant& pod : std::span(pods).first(start.pods.size())) {
    const Affinity& affinity = pod.shape.affinity;
    const auto any_other = [&](const auto& is_so) {
      return std::ranges::any_of(pods,
                                 [&](const World::Tenant& other) { return &other != &pod && is_so(other); });
    };
    const auto set = world.node_sets.find(affinity.node_set);
    require(affinity.node_set.empty() ||
                (set != world.node_sets.end() && std::ranges::count(set->second, pod.seat.node) > 0),
            now, start.job, "starts outside its node set");
    for (const PodAffinityTerm& required : affinity.pod_affinity) {
      const bool first =
          matches_selector(pod, required.selector) &&
          !any_other([&](const World::Tenant& other) { return matches_selector(other, required.selector); });
      require(
          first || any_other([&](const auto& other) { return is_neighbour(world, pod, other, required); }),
          now, start.job, "starts against its pod affinity");
    }
    const auto shuns = [&](const World::Tenant& one, const World::Tenant& other) {
      return std::ranges::any_of(one.shape.affinity.anti_affinity, [&](const PodAffinityTerm& avoided) {
        return is_neighbour(world, one, other, avoided);
      });
    };
    require(!any_other([&](const auto& other) { return shuns(pod, other) || shuns(other, pod); }), now,
            start.job, "starts against an anti-affinity");
  }
}

}  // namespace quoin
