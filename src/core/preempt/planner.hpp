#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/preempt/blocks.hpp"

namespace quoin::core::inline preempt {

// Victims whose going lets the job start, by the ordinary placer and within every quota.
struct EvictionPlan {
  std::vector<const Victim*> victims;
  Placement placement;  // Its claims are not in the ledger.
  double loss = 0;
  MilliGpus shortfall;  // Of the victims' queues, below their guarantees.
};

// Victims to choose from, the cheapest first, and where they are.
struct Survey {
  std::vector<Victim> victims;
  std::vector<Candidate> candidates;
};
Survey survey(const Ledger& ledger, const Demand& demand, std::vector<Victim> victims, Range nodes);

// The cheapest plan that it finds within one domain of `tier`. The transaction is left as it was.
std::optional<EvictionPlan> plan_eviction(const View& view, Transaction& transaction, const JobEntry& waiting,
                                          const Survey& survey, const FragmentationCost& fragmentation,
                                          Tier tier);

// The tiers worth planning in, from the narrowest.
Range tiers_to_plan(const View& view, const Demand& demand);

}  // namespace quoin::core::inline preempt
