#include "support/tie_check.hpp"

#include <algorithm>

namespace quoin {
namespace {

bool has_mark(const World::Tenant& pod, const std::string& mark) {
  return std::ranges::count(pod.shape.ties.marks, mark) > 0;
}

bool is_neighbour(const World& world, const World::Tenant& pod, const World::Tenant& other,
                  const Neighbours& named) {
  const Labels& ours = world.nodes.at(pod.seat.node).spec.labels;
  const Labels& theirs = world.nodes.at(other.seat.node).spec.labels;
  return has_mark(other, named.mark) && ours.contains(named.label) && theirs.contains(named.label) &&
         ours.at(named.label) == theirs.at(named.label);
}

}  // namespace

void check_start_against_ties(const World& world, Time now, const Start& start) {
  const std::vector<PodGroup>& groups = world.jobs.at(start.job).request.groups;
  if (std::ranges::all_of(groups, [](const PodGroup& group) { return group.shape.ties == PodTies(); }))
    return;
  std::vector<World::Tenant> pods;
  pods.reserve(start.pods.size());
  for (const auto& [rank, seat] : start.pods)
    pods.push_back({seat, groups[world.group_of(start, rank)].shape});
  for (const auto& [id, node] : world.nodes) {
    if (node.present) std::ranges::copy(world.tenants_of(id), std::back_inserter(pods));
  }
  for (const World::Tenant& pod : std::span(pods).first(start.pods.size())) {
    const PodTies& ties = pod.shape.ties;
    const auto any_other = [&](const auto& is_so) {
      return std::ranges::any_of(pods,
                                 [&](const World::Tenant& other) { return &other != &pod && is_so(other); });
    };
    const auto set = world.node_sets.find(ties.node_set);
    require(ties.node_set.empty() ||
                (set != world.node_sets.end() && std::ranges::count(set->second, pod.seat.node) > 0),
            now, start.job, "starts outside its node set");
    for (const Neighbours& sought : ties.seeks) {
      const bool first = has_mark(pod, sought.mark) &&
                         !any_other([&](const World::Tenant& other) { return has_mark(other, sought.mark); });
      require(first || any_other([&](const auto& other) { return is_neighbour(world, pod, other, sought); }),
              now, start.job, "starts away from what it seeks");
    }
    const auto shuns = [&](const World::Tenant& one, const World::Tenant& other) {
      return std::ranges::any_of(one.shape.ties.avoids, [&](const Neighbours& avoided) {
        return is_neighbour(world, one, other, avoided);
      });
    };
    require(!any_other([&](const auto& other) { return shuns(pod, other) || shuns(other, pod); }), now,
            start.job, "starts against an anti-affinity");
  }
}

}  // namespace quoin
