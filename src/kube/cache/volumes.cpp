#include "kube/cache/volumes.hpp"

#include <algorithm>

namespace quoin::kube::inline cache {
namespace {

constexpr std::string_view kTopologyLabelPrefix = "topology.kubernetes.io/";
constexpr std::string_view kOldTopologyLabelPrefix = "failure-domain.beta.kubernetes.io/";

// `level` is zone or region. A node with no such labels at all is in a cluster of one zone, and passes.
NodeChoice nodes_in_zones(std::string_view level, std::string_view stated) {
  std::vector<std::string> zones;
  for (std::size_t start = 0; start <= stated.size();) {
    const std::size_t end = std::min(stated.find("__", start), stated.size());
    zones.emplace_back(stated.substr(start, end - start));
    start = end + 2;
  }
  NodeChoice choice;
  NodeTerm unlabelled;
  for (const std::string_view prefix : {kTopologyLabelPrefix, kOldTopologyLabelPrefix}) {
    choice.emplace_back().labels.all.push_back({fmt::format("{}{}", prefix, level), "In", zones});
    for (const std::string_view any : {"zone", "region"}) {
      unlabelled.labels.all.push_back({fmt::format("{}{}", prefix, any), "DoesNotExist"});
    }
  }
  choice.push_back(std::move(unlabelled));
  return choice;
}

}  // namespace

VolumeClaim read_volume_claim(KubeJson object) {
  const bool bound = object["status"]["phase"].view() == "Bound" ||
                     !object["metadata"]["annotations"]["pv.kubernetes.io/bind-completed"].view().empty();
  return {.volume = bound ? object["spec"]["volumeName"].text() : "",
          .deleting = !object["metadata"]["deletionTimestamp"].view().empty(),
          .for_one_pod = std::ranges::any_of(object["spec"]["accessModes"].items(), [](KubeJson mode) {
            return mode.view() == "ReadWriteOncePod";
          })};
}

ClaimedVolume read_claimed_volume(KubeJson object) {
  const KubeJson claim = object["spec"]["claimRef"];
  ClaimedVolume volume{.claim = claim["namespace"].text() + "/" + claim["name"].text()};
  if (const KubeJson required = object["spec"]["nodeAffinity"]["required"]; required.is_object()) {
    volume.reachable_from.push_back(read_node_choice(required));
  }
  for (const std::string_view prefix : {kTopologyLabelPrefix, kOldTopologyLabelPrefix}) {
    for (const std::string_view level : {"zone", "region"}) {
      const std::string_view stated = object["metadata"]["labels"][fmt::format("{}{}", prefix, level)].view();
      if (!stated.empty()) volume.reachable_from.push_back(nodes_in_zones(level, stated));
    }
  }
  return volume;
}

}  // namespace quoin::kube::inline cache
