#pragma once

#include <string>
#include <vector>

#include "kube/cache/nodes.hpp"

namespace quoin::kube::inline cache {

struct VolumeClaim {
  std::string volume;  // Empty until it is bound.
  bool deleting = false;
  bool for_one_pod = false;

  bool operator==(const VolumeClaim&) const = default;
};

struct ClaimedVolume {
  std::string claim;  // As namespace/name.
  std::vector<NodeChoice> reachable_from;

  bool operator==(const ClaimedVolume&) const = default;
};

VolumeClaim read_volume_claim(KubeJson object);
ClaimedVolume read_claimed_volume(KubeJson object);

}  // namespace quoin::kube::inline cache
