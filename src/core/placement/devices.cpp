#include "core/placement/devices.hpp"

#include <span>
#include <utility>

namespace quoin::core::inline placement {
namespace {

// Greater is better: first the links among the chosen, then the fewest links cut to GPUs that stay free.
std::pair<int, int> link_score(std::span<const DeviceSet> links, DeviceSet chosen, DeviceSet free) {
  std::pair<int, int> score;
  for (const DeviceSet link : links) {
    const int inside = (link & chosen).size();
    score.first += inside * (inside - 1) / 2;
    score.second -= inside * (link & (free - chosen)).size();
  }
  return score;
}

// Grows a set from each free GPU in turn, since trying every subset of 16 or more would take too long.
DeviceSet best_linked(std::span<const DeviceSet> links, DeviceSet free, int count) {
  const auto keep_better = [&](DeviceSet& best, DeviceSet other) {
    if (best.empty() || link_score(links, other, free) > link_score(links, best, free)) best = other;
  };
  DeviceSet best;
  for (const int seed : free) {
    DeviceSet chosen{seed};
    while (chosen.size() < count) {
      DeviceSet grown;
      for (const int device : free - chosen) keep_better(grown, chosen | DeviceSet{device});
      chosen = grown;
    }
    keep_better(best, chosen);
  }
  return best;
}

}  // namespace

DeviceSet choose_devices(const Ledger& ledger, NodeId node, const Shape& shape) {
  const Ledger::Book& book = ledger.book(node);
  if (shape.is_share()) {
    std::optional<int> fullest;
    for (const int device : book.shared) {
      if (ledger.room_on_device(node, device, shape) == 0) continue;
      if (!fullest || book.devices[device].held > book.devices[*fullest].held) fullest = device;
    }
    if (fullest) return {*fullest};
  }
  const std::vector<DeviceSet>& links = ledger.inventory().node(node).spec.gpu_links;
  const bool has_choice = !links.empty() && shape.devices > 0 && shape.devices < book.untouched.size();
  return has_choice ? best_linked(links, book.untouched, shape.devices)
                    : book.untouched.lowest(shape.devices);
}

}  // namespace quoin::core::inline placement
