#include "core/explain/fragmentation.hpp"

#include <algorithm>
#include <map>

namespace quoin::core::inline explain {
namespace {

// Partly held nodes of one model and size, among which pods could trade places.
struct PartialNodes {
  std::vector<NodeId> nodes;
  std::map<int, int, std::greater<>> pods_by_gpus;
};

// A shared GPU, with all its tenants, moves as one pod.
void add_partial_node(PartialNodes& partial, const Ledger& ledger, NodeId node, int gpus_in_use) {
  partial.nodes.push_back(node);
  for (const ClaimId claim : ledger.book(node).claims) {
    const int gpus = ledger.claim(claim).shape->whole_devices();
    if (ledger.is_suspended(claim) || gpus < 2 || gpus > gpus_in_use) continue;
    ++partial.pods_by_gpus[gpus];
    gpus_in_use -= gpus;
  }
  partial.pods_by_gpus[1] += gpus_in_use;
}

// First fit, largest first. It finds the fewest when each size divides the next, as 1, 2, 4 and 8 do.
int partial_after_repacking(std::map<int, int, std::greater<>> pods_by_gpus, int node_gpus) {
  int partial = 0;
  while (true) {
    int free = node_gpus;
    for (auto& [gpus, pods] : pods_by_gpus) {
      const int taken = std::min(pods, free / gpus);
      pods -= taken;
      free -= taken * gpus;
    }
    if (free == node_gpus) return partial;
    partial += free > 0 ? 1 : 0;
  }
}

}  // namespace

std::vector<NodeId> fragmented_nodes(const Ledger& ledger) {
  std::map<std::pair<PoolId, int>, PartialNodes> kinds;
  for (int position = 0; position < ledger.topology().size(); ++position) {
    const NodeId id = ledger.topology().node_at(position);
    const Inventory::Node& node = ledger.inventory().node(id);
    const int free = ledger.book(id).free_gpus();
    if (ledger.book(id).open && free > 0 && free < node.spec.gpus)
      add_partial_node(kinds[{node.pool, node.spec.gpus}], ledger, id, node.spec.gpus - free);
  }
  std::vector<NodeId> fragmented;
  for (auto& [kind, partial] : kinds) {
    const auto surplus =
        std::ssize(partial.nodes) - partial_after_repacking(partial.pods_by_gpus, kind.second);
    if (surplus <= 0) continue;
    std::ranges::sort(partial.nodes, {},
                      [&](NodeId id) { return std::pair(-ledger.book(id).free_gpus(), id); });
    fragmented.insert(fragmented.end(), partial.nodes.begin(), partial.nodes.begin() + surplus);
  }
  return fragmented;
}

}  // namespace quoin::core::inline explain
