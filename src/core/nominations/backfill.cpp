#include "core/nominations/backfill.hpp"

#include <algorithm>
#include <tuple>

#include "core/context/cost_model.hpp"
#include "core/plan/clearing.hpp"
#include "core/plan/outlook.hpp"
#include "core/predict/survival.hpp"

namespace quoin::core::inline nominations {
namespace {

// Whether the nominee could have its seats back at any time, with no work lost. They need not then sit idle.
bool would_yield_to(const View& view, const JobEntry& entry, const JobEntry& nominee) {
  const bool guarantee_could_shield =
      view.accounts.has_quotas() && entry.user->parent != nominee.user->parent;
  return view.settings().preemption && nominee.request().evicts && nominee.has_backfill_nomination() &&
         entry.request().resumes() && entry.request().priority < nominee.request().priority &&
         !entry.user->parent->spec.min_run_time && !guarantee_could_shield;
}

// The job gains the time for which it runs while the nominee would wait anyway, and costs the nominee the
// time by which it outlasts that. Once the first blockers have ended nothing is gained, or it could go on for
// ever.
bool gains_more_than_it_costs(const View& view, const JobEntry& entry, const JobEntry& nominee) {
  const Clearing& clearing = clearing_for(view, nominee);
  const Survival survival(entry.job.forecast);
  const Settings& settings = view.settings();
  const bool could_be_evicted = takes_turns(settings, entry.request()) && nominee.request().evicts;
  const Duration gain = survival.time_between({}, clearing.of_first_blockers - view.now());
  const Duration delay =
      survival.time_between(clearing.of_all - view.now(), could_be_evicted ? *settings.time_slice : kForever);
  return cost::kBackfillGain * in_seconds(gain) > relative_cost(view, nominee, entry) * in_seconds(delay);
}

// A guarantee is not to be kept from its queue for the sake of another queue's job.
bool is_entitled_against(const JobEntry& entry, const JobEntry& nominee) {
  return entry.user->parent != nominee.user->parent &&
         entitlement_of(entry.quota_for(entry.demand->gpus)) == Precedence::Entitlement::within_guarantee;
}

bool would_take_its_room(const View& view, const JobEntry& entry, const JobEntry& nominee,
                         const Limit& limit) {
  const MilliGpus both = entry.demand->gpus + nominee.demand->gpus;
  return limit.binds(nominee.ticket->quota()) && limit.room() < both &&
         Outlook(view).room_at(limit, clearing_for(view, nominee).of_all) < both;
}

}  // namespace

bool is_senior(const JobEntry& one, const JobEntry& other) {
  const auto key = [](const JobEntry& entry) {
    return std::tuple(entry.job.nomination->since, MilliGpus() - entry.demand->gpus, entry.job.id);
  };
  return one.has_backfill_nomination() && other.has_backfill_nomination() && key(one) < key(other);
}

bool may_pass(const View& view, const JobEntry& entry, Precedence precedence, const JobEntry& nominee) {
  const Precedence theirs = precedence_of(view, *nominee.ticket);
  if (outranks(precedence, theirs) || would_yield_to(view, entry, nominee)) return true;

  const Duration length = entry.job.forecast.longest();
  const Duration left = clearing_for(view, nominee).of_all - view.now();
  // A lower priority must be sure to leave in time, if its limit can tell.
  if (outranks(theirs, precedence)) return left > Duration() && entry.time_limit.value_or(length) <= left;
  if (is_senior(entry, nominee) || (left > Duration() && length <= left)) return true;
  return view.settings().backfill == Backfill::by_cost && nominee.has_backfill_nomination() &&
         gains_more_than_it_costs(view, entry, nominee);
}

Passed pass_nominees(const View& view, Transaction& transaction, const JobEntry& entry,
                     Precedence precedence) {
  Passed passed;
  for (const JobId id : view.jobs.nominees()) {
    const JobEntry& nominee = view.jobs.at(id);
    if (&nominee == &entry || nominee.has_firm_nomination() || nominee.nominated_claims.empty()) continue;
    if (!may_pass(view, entry, precedence, nominee)) {
      passed.all = false;
      passed.longest = std::max(passed.longest, clearing_for(view, nominee).of_all - view.now());
      continue;
    }
    ignore_nomination(transaction, nominee);
    ++passed.nominees;
    passed.which = passed.which.with(static_cast<std::int64_t>(id.value()));
  }
  return passed;
}

const JobEntry* nominee_under_shared_limit(const View& view, const JobEntry& entry, Precedence precedence) {
  if (entry.demand->gpus == MilliGpus() || entry.has_firm_nomination() || view.jobs.nominees().empty())
    return nullptr;
  for (const Limit& limit : limits_on(view.accounts, entry.quota_for(entry.demand->gpus))) {
    for (const JobId id : view.jobs.nominees()) {
      const JobEntry& nominee = view.jobs.at(id);
      if (&nominee != &entry && nominee.has_backfill_nomination() &&
          would_take_its_room(view, entry, nominee, limit) && !is_entitled_against(entry, nominee) &&
          !may_pass(view, entry, precedence, nominee))
        return &nominee;
    }
  }
  return nullptr;
}

}  // namespace quoin::core::inline nominations
