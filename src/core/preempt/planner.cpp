#include "core/preempt/planner.hpp"

#include <algorithm>
#include <set>

#include "core/holds/reservations.hpp"
#include "core/jobs/booking.hpp"
#include "core/placement/gang_ties.hpp"

namespace quoin {
namespace {

constexpr int kPlansCompared = 8;

// Supposes victims gone, from the ledger and from their accounts, for as long as it lives.
class Supposition {
 public:
  Supposition(const State& state, Transaction& transaction, const Stake& stake)
      : state_(state), transaction_(transaction), before_(transaction.mark()), stake_(stake) {}
  Supposition(const Supposition&) = delete;
  Supposition& operator=(const Supposition&) = delete;
  ~Supposition() { transaction_.roll_back_to(before_); }

  // False if it is gone already, or if those before it have brought its queue down to its guarantee.
  bool evict(const Victim& victim) {
    if (gone_.contains(&victim) ||
        !(victim.leaving || victim.unprotected || may_evict(state_.accounts, stake_, victim.stake)))
      return false;
    gone_.insert(&victim);
    in_order_.push_back(&victim);
    lift_pods(transaction_, *victim.entry);
    if (!victim.leaving) charges_.post(*victim.stake.user, {.leaving = victim.stake.gpus});
    return true;
  }

  [[nodiscard]] std::optional<QuotaBlock> block() const {
    return quota_block(state_.accounts, stake_, Leavers::are_gone, state_.now);
  }
  [[nodiscard]] const std::vector<const Victim*>& victims() const { return in_order_; }

 private:
  const State& state_;
  Transaction& transaction_;
  Transaction::Mark before_;
  const Stake& stake_;
  TrialCharges charges_;
  std::set<const Victim*> gone_;
  std::vector<const Victim*> in_order_;
};

class EvictionPlanner {
 public:
  EvictionPlanner(State& state, Transaction& transaction, const JobEntry& waiting, const Stake& stake,
                  std::span<const Victim> victims)
      : state_(state),
        transaction_(transaction),
        demand_(*waiting.demand),
        claimant_{waiting.job.id, Role::hold},
        stake_(stake),
        victims_(victims) {}

  std::optional<EvictionPlan> best_among(const std::vector<Block>& blocks, Tier tier) {
    std::optional<EvictionPlan> best;
    double best_cost = 0;
    int compared = 0;
    for (const Block& block : blocks) {
      if (compared == kPlansCompared || (best && block.estimated_loss + block.spoilage >= best_cost)) break;
      std::optional<EvictionPlan> plan = plan_in(block, tier);
      if (!plan) continue;
      ++compared;
      if (best && plan->loss + block.spoilage >= best_cost) continue;
      best_cost = plan->loss + block.spoilage;
      best = std::move(plan);
    }
    return best;
  }

 private:
  std::optional<EvictionPlan> plan_in(const Block& block, Tier tier) {
    std::vector<const Victim*> order = victims_in_order(block);
    if (!demand_.largest_shape().shared.empty()) {
      // A shared resource may be held by jobs that run anywhere.
      for (const Victim& victim : victims_) {
        if (!victim.entry->demand->largest_shape().shared.empty()) order.push_back(&victim);
      }
    }
    if (demand_.tied) order = in_order_of_ties(order);
    std::optional<EvictionPlan> plan = evict_until_it_fits(block, tier, order);
    if (!plan && state_.accounts.has_quotas()) {
      // A cheap small victim may have brought its queue down to its guarantee, and so shielded a large one.
      std::ranges::sort(order, std::greater(),
                        [](const Victim* victim) { return std::pair(victim->stake.gpus, victim->id); });
      plan = evict_until_it_fits(block, tier, order);
    }
    if (!plan) return std::nullopt;
    reprieve_the_unneeded(*plan);
    for (const Victim* victim : plan->victims) plan->loss += victim->loss;
    return plan;
  }

  // Those that it clashes with go first, and may run outside the block. Those that it seeks go last.
  [[nodiscard]] std::vector<const Victim*> in_order_of_ties(const std::vector<const Victim*>& inside) const {
    const auto clashes = [&](const Victim* victim) { return clash(demand_, *victim->entry->demand); };
    const auto is_sought = [&](const Victim* victim) {
      return seeks_any_of(demand_, *victim->entry->demand);
    };
    std::vector<const Victim*> order;
    std::ranges::copy_if(inside, std::back_inserter(order), clashes);
    std::ranges::remove_copy_if(inside, std::back_inserter(order), is_sought);
    for (const Victim& victim : victims_) {
      if (clashes(&victim)) order.push_back(&victim);
    }
    std::ranges::copy_if(inside, std::back_inserter(order), is_sought);
    return order;
  }

  std::optional<EvictionPlan> evict_until_it_fits(const Block& block, Tier tier,
                                                  std::span<const Victim* const> order) {
    Supposition supposed(state_, transaction_, stake_);
    const auto place = [&]() -> std::optional<Placement> {
      if (!has_gpus_for(*state_.ledger, demand_, block.pool)) return std::nullopt;
      return state_.placer->place_within(transaction_, demand_, claimant_, block.pool, tier, block.domain);
    };
    std::optional<Placement> placement = place();
    for (const Victim* victim : order) {
      if (placement) break;
      if (supposed.evict(*victim)) placement = place();
    }
    if (!placement || !get_under_limits(supposed)) return std::nullopt;
    return EvictionPlan{.victims = supposed.victims(), .placement = std::move(*placement)};
  }

  // A job at its queue's limit needs victims from that queue, wherever they run.
  bool get_under_limits(Supposition& supposed) const {
    while (const auto block = supposed.block()) {
      const auto relieves = [&](const Victim& victim) {
        return !victim.leaving && is_under(victim.stake.user, block->account) && supposed.evict(victim);
      };
      if (block->kind != QuotaBlock::Kind::limit || std::ranges::none_of(victims_, relieves)) return false;
    }
    return true;
  }

  // Spares each victim, the dearest first, without which the same seats are still to be had.
  void reprieve_the_unneeded(EvictionPlan& plan) {
    const std::vector<Pod> seats = pods_of(plan.placement);
    std::vector<const Victim*> dearest_first = plan.victims;
    std::ranges::sort(dearest_first, std::greater(),
                      [](const Victim* victim) { return std::pair(victim->loss, victim->id); });
    for (const Victim* spared : dearest_first) {
      if (takes_whole_gpu_of(*spared, seats)) continue;
      Supposition supposed(state_, transaction_, stake_);
      for (const Victim* victim : plan.victims) {
        if (victim != spared) supposed.evict(*victim);
      }
      if (!supposed.block() && Placer::place_on(transaction_, demand_, claimant_, seats))
        std::erase(plan.victims, spared);
    }
  }

  // A quick proof that the victim is needed.
  [[nodiscard]] bool takes_whole_gpu_of(const Victim& victim, std::span<const Pod> seats) const {
    bool takes = false;
    for_each_claim(*victim.entry, [&](ClaimId id) {
      const Seat& theirs = state_.ledger->claim(id).seat;
      takes = takes || std::ranges::any_of(seats, [&](const Pod& pod) {
                return pod.seat.node == theirs.node && !(pod.seat.devices & theirs.devices).empty() &&
                       !demand_.groups[pod.group].shape.is_share();
              });
    });
    return takes;
  }

  State& state_;
  Transaction& transaction_;
  const Demand& demand_;
  Claimant claimant_;
  const Stake& stake_;
  std::span<const Victim> victims_;
};

// Leaves out the sites that the job's ties would rule out whoever was evicted.
std::vector<Spot> sites_within_ties(Transaction& transaction, const Demand& demand, const Survey& survey) {
  const Ledger& ledger = transaction.ledger();
  const Transaction::Mark before = transaction.mark();
  const auto any_group = [&](const Spot& site, const auto& passes) {
    const NodeId node = ledger.topology().node_at(site.position);
    return std::ranges::any_of(demand.groups, [&](const Demand::Group& group) {
      return !group.shape.ties || (group.shape.ties->allows(node) && passes(node, *group.shape.ties));
    });
  };
  std::vector<Spot> sites;
  std::ranges::copy_if(survey.sites, std::back_inserter(sites), [&](const Spot& site) {
    return any_group(site, [&](NodeId node, const ShapeTies& ties) {
      return demand.seeks_within || ledger.marks().finds_all_sought(node, ties);
    });
  });
  for (const Victim& victim : survey.victims) {
    if (clash(demand, *victim.entry->demand)) lift_pods(transaction, *victim.entry);
  }
  std::erase_if(sites, [&](const Spot& site) {
    return !any_group(
        site, [&](NodeId node, const ShapeTies& ties) { return !ledger.marks().meets_a_clash(node, ties); });
  });
  transaction.roll_back_to(before);
  return sites;
}

}  // namespace

Survey survey(const Ledger& ledger, const Demand& demand, std::vector<Victim> victims) {
  std::vector<Spot> sites = survey_sites(ledger, demand, victims);
  return {std::move(victims), std::move(sites)};
}

std::optional<EvictionPlan> plan_eviction(State& state, Transaction& transaction, const JobEntry& waiting,
                                          const Survey& survey, const Spoilage& spoilage, Tier tier) {
  const Stake stake = stake_wanted_by(waiting);
  const Demand& demand = *waiting.demand;
  const std::vector<Spot> narrowed =
      demand.tied ? sites_within_ties(transaction, demand, survey) : std::vector<Spot>();
  return EvictionPlanner(state, transaction, waiting, stake, survey.victims)
      .best_among(
          blocks_of_tier(*state.ledger, demand, demand.tied ? narrowed : survey.sites, tier, spoilage), tier);
}

Range tiers_to_plan(const State& state, const Demand& demand) {
  if (demand.pods == 1) return {kNodeTier, kNodeTier + 1};
  return {state.settings().topology ? demand.tightest_tier : demand.widest_tier, demand.widest_tier + 1};
}

}  // namespace quoin
