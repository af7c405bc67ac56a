#include "core/ledger/free_index.hpp"

#include <algorithm>

namespace quoin::core::inline ledger {

FreeIndex::FreeIndex(const Inventory& inventory, PoolId pool)
    : topology_(&inventory.topology()),
      nodes_(topology_->size(), grade(inventory.pools()[pool.value()].most_gpus_on_a_node, true)),
      free_by_position_(topology_->size()) {
  for (Tier tier = kNodeTier + 1; tier < topology_->cluster_tier(); ++tier) {
    const int count = static_cast<int>(topology_->domains(tier).size());
    std::vector<int> gpus(count);
    for (const Inventory::Node& node : inventory.nodes()) {
      if (node.present && node.pool == pool)
        gpus[topology_->domain_of(tier, node.position)] += node.spec.gpus;
    }
    const int most = std::ranges::max(gpus);
    levels_.push_back({Buckets(count, most), Bitset(count), std::move(gpus), std::vector<int>(count), most});
    // Until their nodes are graded nothing is free, and such domains still take pods that need no whole GPU.
    for (const Inventory::Node& node : inventory.nodes()) {
      if (node.present && node.pool == pool)
        levels_.back().broken.file(topology_->domain_of(tier, node.position), 0);
    }
  }
}

void FreeIndex::set_grade(int position, int grade) {
  nodes_.file(position, grade);
  const int change = std::max(grade - 1, 0) - free_by_position_[position];
  if (change == 0) return;
  free_by_position_[position] += change;
  total_free_ += change;
  Tier tier = kNodeTier;
  for (Domains& level : levels_) {
    const int domain = topology_->domain_of(++tier, position);
    const int free = level.free_gpus[domain] += change;
    if (free == level.gpus[domain]) {
      level.broken.file(domain, Buckets::kUnfiled);
      level.whole.insert(domain);
    } else {
      level.broken.file(domain, free);
      level.whole.erase(domain);
    }
  }
}

int FreeIndex::slots(int devices) const {
  int total = 0;
  for (int key = nodes_.next_key(grade(devices, false)); key != Bitset::kNone;
       key = nodes_.next_key(key + 1)) {
    total += nodes_.size(key) * ((key - 1) / devices);
  }
  return total;
}

}  // namespace quoin::core::inline ledger
