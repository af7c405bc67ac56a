#include "core/preempt/preemption.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "core/holds/reservations.hpp"
#include "core/jobs/booking.hpp"
#include "core/jobs/indexing.hpp"
#include "core/jobs/lifecycle.hpp"
#include "core/placement/gang_ties.hpp"
#include "core/predict/expectations.hpp"
#include "core/preempt/planner.hpp"
#include "core/preempt/prospects.hpp"
#include "core/windows/bars.hpp"

namespace quoin {
namespace {

// A tighter block is taken to be worth this part of the GPU time that the job is expected to need.
constexpr double kWorthOfTightBlock = 0.05;
constexpr Duration kCostOfAMove = 3min;  // To save, exit and start again.

// Plans with the victims of the lowest priority first, and adds each higher one only if those will not do.
class PlannerByPriority {
 public:
  PlannerByPriority(State& state, Transaction& transaction, const JobEntry& entry)
      : state_(state),
        transaction_(transaction),
        entry_(entry),
        all_(survey(*state.ledger, *entry.demand, possible_victims(state, stake_wanted_by(entry)))),
        spoilage_(state.inventory.topology(), all_.sites) {
    for (const Victim& victim : all_.victims) up_to_priority_.try_emplace(victim.stake.priority);
    if (!up_to_priority_.empty()) up_to_priority_.erase(std::prev(up_to_priority_.end()));
  }

  std::optional<EvictionPlan> plan(Tier tier) {
    if (blocks_of_tier(*state_.ledger, *entry_.demand, all_.sites, tier, spoilage_).empty())
      return std::nullopt;
    for (auto& [highest, some] : up_to_priority_) {
      if (some.victims.empty()) some = survey(*state_.ledger, *entry_.demand, victims_up_to(highest));
      if (auto found = plan_eviction(state_, transaction_, entry_, some, spoilage_, tier)) return found;
    }
    return plan_eviction(state_, transaction_, entry_, all_, spoilage_, tier);
  }

 private:
  [[nodiscard]] std::vector<Victim> victims_up_to(int priority) const {
    std::vector<Victim> victims = all_.victims;
    std::erase_if(victims,
                  [&](const Victim& victim) { return !victim.leaving && victim.stake.priority > priority; });
    return victims;
  }

  State& state_;
  Transaction& transaction_;
  const JobEntry& entry_;
  Survey all_;
  Spoilage spoilage_;
  std::map<int, Survey> up_to_priority_;
};

double worth_of_tight_block(const JobEntry& entry, Duration run_time) {
  return kWorthOfTightBlock * in_gpus(entry.demand->gpus) * in_seconds(run_time);
}

Time seats_clear_by(const State& state, const JobEntry& entry, const EvictionPlan& plan) {
  Duration longest_grace = entry.job.attempt ? grace_of(state, entry.job) : Duration();
  for (const Victim* victim : plan.victims)
    longest_grace = std::max(longest_grace, grace_of(state, victim->entry->job));
  return state.now + longest_grace + kExitAllowance;
}

// Takes the narrowest of the tiers whose plan loses at most `worth`, or else the plan that loses least. It is
// carried out if it loses at most `affordable`.
bool preempt_within(State& state, JobEntry& entry, Precedence precedence, Range tiers, double worth,
                    double affordable) {
  if (!entry.request().evicts || seeks_in_vain(*state.ledger, *entry.demand)) return false;
  Transaction transaction(*state.ledger);
  TrialCharges own_pods_gone;
  own_pods_gone.post(*entry.user, {.leaving = entry.gpus_held});
  lift_pods(transaction, entry);
  lift_hold(transaction, entry);
  const std::vector<JobId> outranked = lift_outranked_reservations(state, transaction, precedence);
  PlannerByPriority planner(state, transaction, entry);
  std::optional<EvictionPlan> best;
  for (Tier tier = tiers.begin; tier < tiers.end && (!best || best->loss > worth); ++tier) {
    std::optional<EvictionPlan> plan = planner.plan(tier);
    // A wider tier always offers some saving, so it must save more than the tighter block is worth.
    if (plan && (!best || plan->loss + worth < best->loss)) best = std::move(plan);
  }
  transaction.roll_back_to(0);
  if (!best || best->loss > affordable || (best->victims.empty() && !entry.job.attempt)) return false;
  if (would_be_barred(state, entry, *best)) return false;
  carry_out(state, entry, *best, StopCause::preempted, outranked);
  return true;
}

}  // namespace

bool try_to_preempt(State& state, JobEntry& entry, Precedence precedence) {
  if (!might_have_victims(state, stake_wanted_by(entry))) return false;
  // With quotas, any start can turn a queue into a borrower. And mixed shapes are placed greedily.
  const bool failure_stands = !state.accounts.has_quotas() && entry.demand->groups.size() == 1;
  const std::uint64_t prospects = prospects_of(state, entry.request().priority);
  if (failure_stands && entry.no_plan_at == prospects) return false;
  if (preempt_within(state, entry, precedence, tiers_to_plan(state, *entry.demand),
                     worth_of_tight_block(entry, entry.job.forecast.mean),
                     std::numeric_limits<double>::infinity()))
    return true;
  entry.no_plan_at = prospects;
  return false;
}

bool try_to_preempt_for_tight_block(State& state, JobEntry& entry, Precedence precedence, Tier loose_tier) {
  const double worth = worth_of_tight_block(entry, entry.job.forecast.mean);
  return entry.job.refusals == 0 && might_have_victims(state, stake_wanted_by(entry)) &&
         preempt_within(state, entry, precedence, {entry.demand->tightest_tier, loose_tier}, worth, worth);
}

bool try_to_tighten(State& state, JobEntry& entry) {
  const Attempt& attempt = *entry.job.attempt;
  const auto is_on_the_cluster = [&](const Pod& pod) {
    return pod.state == PodState::placed && state.inventory.node(pod.seat.node).present;
  };
  if (attempt.stopping || attempt.spared_until || entry.never || entry.placed != entry.demand->pods ||
      !std::ranges::all_of(attempt.pods, is_on_the_cluster))
    return false;
  const Duration left =
      std::max(entry.job.forecast.mean - (state.now - attempt.began), expected_end(state, entry) - state.now);
  const double worth =
      worth_of_tight_block(entry, left) - in_gpus(entry.gpus_held) * in_seconds(kCostOfAMove);
  const Precedence precedence{.demotion = -std::int64_t{entry.request().priority},
                              .queue = entry.user->parent};
  const Tier tier = tier_spanned(state.inventory, attempt.pods);
  if (worth <= 0 || tier <= kNodeTier + 1 ||
      !preempt_within(state, entry, precedence, {entry.demand->tightest_tier, tier}, worth, worth))
    return false;
  stop(state, entry, StopCause::moved, entry.job.id);
  return true;
}

bool would_be_barred(const State& state, const JobEntry& entry, const EvictionPlan& plan) {
  return std::ranges::any_of(
      windows_barring(state, entry, seats_clear_by(state, entry, plan)),
      [&](WindowId id) { return covers_any(state, state.windows.at(id), pods_of(plan.placement)); });
}

void carry_out(State& state, JobEntry& entry, const EvictionPlan& plan, StopCause cause,
               const std::vector<JobId>& outranked) {
  Hold hold{.kind = HoldKind::eviction,
            .pods = pods_of(plan.placement),
            .since = state.now,
            .until = seats_clear_by(state, entry, plan)};
  take_hold(state, entry, std::move(hold), outranked);
  for (const Victim* victim : plan.victims) stop(state, state.jobs.at(victim->id), cause, entry.job.id);
}

}  // namespace quoin
