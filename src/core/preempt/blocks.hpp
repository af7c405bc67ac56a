#pragma once

#include <span>
#include <vector>

#include "core/preempt/victims.hpp"

namespace quoin {

// A node, with the victims on it.
struct Spot {
  int position = 0;
  PoolId pool;
  std::vector<const Victim*> victims;  // The cheapest first.
  std::vector<const Victim*> lodgers;  // Guests, whose going frees no GPU while their owners stay.
  std::size_t victims_for_one_pod = 0;
  double loss_for_one_pod = 0;
  MilliGpus gpus;  // Free, or held by the victims.
};

// One domain in which the job might fit, going by GPUs alone.
struct Block {
  PoolId pool;
  int domain = 0;
  std::vector<const Spot*> sites;  // The cheapest to seat a pod on first.
  double estimated_loss = 0;
  double spoilage = 0;  // In the same unit as loss.
};

// The nodes that the job may use, in topology order.
std::vector<Spot> survey_sites(const Ledger& ledger, const Demand& demand, std::span<const Victim> victims);

// How much room for later jobs is spoilt by placing a job somewhere. Jobs that the job could not evict are
// best kept together: once they are scattered, nobody of its priority can clear a large block at all.
class Spoilage {
 public:
  // `sites` are surveyed with all the job's possible victims.
  Spoilage(const Topology& topology, std::span<const Spot> sites);
  [[nodiscard]] double of(Tier tier, int domain) const;

 private:
  const Topology& topology_;
  std::vector<MilliGpus> clearable_before_;  // By position.
};

// The most promising first.
std::vector<Block> blocks_of_tier(const Ledger& ledger, const Demand& demand, std::span<const Spot> sites,
                                  Tier tier, const Spoilage& spoilage);

// The victims of the block in the order in which to try them: enough for one pod on each node, and then the
// rest.
std::vector<const Victim*> victims_in_order(const Block& block);

}  // namespace quoin
