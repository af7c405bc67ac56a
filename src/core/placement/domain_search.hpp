#pragma once

#include "core/ledger/ledger.hpp"

namespace quoin::core::inline placement {

// Calls `attempt(domain)` for the pool's partly used domains of `tier` with at least `gpus` free, the fullest
// first, until it returns true.
template <typename Attempt>
bool try_broken_domains(const Ledger& ledger, PoolId pool, Tier tier, int gpus, Attempt&& attempt) {
  const Buckets& broken = ledger.index(pool).domains(tier).broken;
  for (int free = broken.next_key(gpus); free != Bitset::kNone; free = broken.next_key(free + 1)) {
    for (int at = broken.next_item(free, 0); at != Bitset::kNone; at = broken.next_item(free, at + 1)) {
      if (attempt(ledger.topology().domains(tier)[at])) return true;
    }
  }
  return false;
}

// The same for all the domains of `tier`: broken ones, then whole ones inside a broken domain of each wider
// level in turn, and only then the rest. So the widest free blocks are the last to be opened.
template <typename Attempt>
bool try_domains(const Ledger& ledger, PoolId pool, Tier tier, int gpus, Attempt&& attempt) {
  const Topology& topology = ledger.topology();
  const FreeIndex::Domains& level = ledger.index(pool).domains(tier);
  if (gpus > level.most_gpus) return false;
  if (try_broken_domains(ledger, pool, tier, gpus, attempt)) return true;
  if (level.whole.next(0) == Bitset::kNone) return false;

  const auto try_whole_inside = [&](const Domain& parent) {
    const Range inside = topology.domains_within(tier, parent.nodes);
    for (int at = level.whole.next(inside.begin); at < inside.end; at = level.whole.next(at + 1)) {
      if (level.gpus[at] >= gpus && attempt(topology.domains(tier)[at])) return true;
    }
    return false;
  };
  for (Tier wider = tier + 1; wider < topology.cluster_tier(); ++wider) {
    if (try_broken_domains(ledger, pool, wider, gpus, try_whole_inside)) return true;
  }
  return try_whole_inside(topology.domains(topology.cluster_tier()).front());
}

}  // namespace quoin::core::inline placement
