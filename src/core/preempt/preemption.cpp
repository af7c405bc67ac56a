#include "core/preempt/preemption.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "core/context/cost_model.hpp"
#include "core/nominations/nominations.hpp"
#include "core/placement/gang_affinity.hpp"
#include "core/predict/expectations.hpp"

namespace quoin::core::inline preempt {
namespace {

// Plans with the victims of the lowest priority first, and adds each higher one only if those will not do.
class PlannerByPriority {
 public:
  PlannerByPriority(const View& view, Transaction& transaction, const JobEntry& entry, Survey all)
      : view_(view),
        transaction_(transaction),
        entry_(entry),
        all_(std::move(all)),
        fragmentation_(view.inventory().topology(), all_.candidates) {
    for (const Victim& victim : all_.victims) up_to_priority_.try_emplace(victim.quota.priority);
    if (!up_to_priority_.empty()) up_to_priority_.erase(std::prev(up_to_priority_.end()));
  }

  std::optional<EvictionPlan> plan(Tier tier) {
    // If all the victims together open no block, no smaller set of them need be surveyed.
    if (!up_to_priority_.empty() && !has_block(view_.ledger(), *entry_.demand, all_.candidates, tier))
      return std::nullopt;
    for (auto& [highest, some] : up_to_priority_) {
      if (some.victims.empty()) some = survey(view_.ledger(), *entry_.demand, victims_up_to(highest));
      if (auto found = plan_eviction(view_, transaction_, entry_, some, fragmentation_, tier)) return found;
    }
    return plan_eviction(view_, transaction_, entry_, all_, fragmentation_, tier);
  }

 private:
  [[nodiscard]] std::vector<Victim> victims_up_to(int priority) const {
    std::vector<Victim> victims = all_.victims;
    std::erase_if(victims,
                  [&](const Victim& victim) { return !victim.leaving && victim.quota.priority > priority; });
    return victims;
  }

  const View& view_;
  Transaction& transaction_;
  const JobEntry& entry_;
  Survey all_;
  FragmentationCost fragmentation_;
  std::map<int, Survey> up_to_priority_;
};

double worth_of_tight_block(const JobEntry& entry, Duration run_time) {
  return cost::kTightBlockGain * in_gpus(entry.demand->gpus) * in_seconds(run_time);
}

Time seats_clear_by(const Context& context, const JobEntry& entry, const EvictionPlan& plan) {
  Duration longest_grace = entry.job.attempt ? context.grace_of(entry.job) : Duration();
  for (const Victim* victim : plan.victims)
    longest_grace = std::max(longest_grace, context.grace_of(victim->entry->job));
  return context.now + longest_grace + cost::kExitAllowance;
}

}  // namespace

Survey Preemptor::survey_of(const JobEntry& entry, Victims victims) {
  if (victims.some_just_started) ++searches_put_off_;
  return survey(view_.ledger(), *entry.demand, std::move(victims.cheapest_first));
}

// Takes the narrowest of the tiers whose plan loses at most `worth`, or else the plan that loses least. It is
// carried out if it loses at most `affordable`.
bool Preemptor::preempt_within(const JobEntry& entry, Precedence precedence, Range tiers, double worth,
                               double affordable) {
  if (!entry.request().evicts || lacks_affinity_peers(view_.ledger(), *entry.demand)) return false;
  Transaction transaction = view_.transaction();
  transaction.charge(*entry.user, {.leaving = entry.gpus_held});
  ignore_pods(transaction, entry);
  ignore_nomination(transaction, entry);
  const std::vector<JobId> outranked = ignore_outranked(view_, transaction, precedence);

  PlannerByPriority planner(view_, transaction, entry,
                            survey_of(entry, possible_victims(view_, entry.quota_for(entry.demand->gpus))));
  std::optional<EvictionPlan> best;
  for (Tier tier = tiers.begin; tier < tiers.end && (!best || best->loss > worth); ++tier) {
    std::optional<EvictionPlan> plan = planner.plan(tier);
    // A wider tier always offers some saving, so it must save more than the tighter block is worth.
    if (plan && (!best || plan->loss + worth < best->loss)) best = std::move(plan);
  }
  transaction.roll_back_to(0);
  if (!best || best->loss > affordable || (best->victims.empty() && !entry.job.attempt)) return false;
  if (would_be_barred(entry, *best)) return false;
  carry_out(entry, *best, StopCause::preempted, outranked);
  return true;
}

bool Preemptor::try_to_make_room(const JobEntry& entry, Precedence precedence) {
  if (!might_have_victims(view_, entry.quota_for(entry.demand->gpus))) return false;
  // With quotas, any start can turn a queue into a borrower. And mixed shapes are placed greedily.
  const bool failure_stands = !view_.accounts.has_quotas() && entry.demand->groups.size() == 1;
  const std::uint64_t prospects =
      lifecycle_.prospects().count_for(entry.request().priority, view_.ledger().openings()) +
      searches_put_off_;
  if (failure_stands && entry.no_plan_at == prospects) return false;
  if (preempt_within(entry, precedence, tiers_to_plan(view_, *entry.demand),
                     worth_of_tight_block(entry, entry.job.forecast.mean),
                     std::numeric_limits<double>::infinity()))
    return true;
  entry.no_plan_at = prospects;
  return false;
}

bool Preemptor::try_to_clear_tight_block(const JobEntry& entry, Precedence precedence, Tier loose_tier) {
  const double worth = worth_of_tight_block(entry, entry.job.forecast.mean);
  return entry.job.refusals == 0 && might_have_victims(view_, entry.quota_for(entry.demand->gpus)) &&
         preempt_within(entry, precedence, {entry.demand->tightest_tier, loose_tier}, worth, worth);
}

bool Preemptor::try_to_tighten(const JobEntry& entry) {
  const Attempt& attempt = *entry.job.attempt;
  const auto is_on_the_cluster = [&](const Pod& pod) {
    return pod.state == PodState::placed && view_.inventory().node(pod.seat.node).present;
  };
  if (attempt.stopping || attempt.spared_until || entry.never || entry.placed != entry.demand->pods ||
      !std::ranges::all_of(attempt.pods, is_on_the_cluster))
    return false;

  const Time end = std::max(attempt.began + entry.job.forecast.mean, expected_end(view_.context, entry.job));
  const double worth =
      worth_of_tight_block(entry, end - view_.now()) - in_gpus(entry.gpus_held) * in_seconds(cost::kMove);
  const Precedence precedence{.negated_priority = -std::int64_t{entry.request().priority},
                              .queue = entry.user->parent};
  const Tier tier = tier_spanned(view_.inventory(), attempt.pods);
  if (worth <= 0 || tier <= kNodeTier + 1 ||
      !preempt_within(entry, precedence, {entry.demand->tightest_tier, tier}, worth, worth))
    return false;
  lifecycle_.stop(entry.job.id, StopCause::moved, entry.job.id);
  return true;
}

// Whether a reservation may keep the job from the plan's seats by the time that its victims have left them.
bool Preemptor::would_be_barred(const JobEntry& entry, const EvictionPlan& plan) const {
  const Reservations& reservations = view_.reservations;
  return reservations.any_covers(reservations.barring(entry, seats_clear_by(view_.context, entry, plan)),
                                 pods_of(plan.placement));
}

void Preemptor::carry_out(const JobEntry& entry, const EvictionPlan& plan, StopCause cause,
                          const std::vector<JobId>& outranked) {
  Nomination nomination{.kind = NominationKind::eviction,
                        .pods = pods_of(plan.placement),
                        .since = view_.now(),
                        .until = seats_clear_by(view_.context, entry, plan)};
  nominate_in_place_of(view_, lifecycle_, entry.job.id, std::move(nomination), outranked);
  for (const Victim* victim : plan.victims) lifecycle_.stop(victim->id, cause, entry.job.id);
}

}  // namespace quoin::core::inline preempt
