#include "core/preempt/victims.hpp"

#include <algorithm>
#include <tuple>

#include "core/jobs/indexing.hpp"

namespace quoin {
namespace {

constexpr Duration kRestartCost = 30s;
// A job that checkpoints saves when told to stop, and is taken to fail at that this often.
constexpr double kChanceSaveFails = 0.1;

// So that work without GPUs has a price too.
double gpus_or_a_little(MilliGpus gpus) { return std::max(in_gpus(gpus), 0.01); }

double work_lost(const State& state, const JobEntry& entry) {
  const Duration ran = state.now - entry.job.attempt->whole_since.value_or(state.now);
  const auto& checkpoint = entry.request().checkpoint;
  const double seconds = checkpoint ? kChanceSaveFails * in_seconds(ran % *checkpoint) : in_seconds(ran);
  return (seconds + in_seconds(kRestartCost)) * gpus_or_a_little(entry.gpus_held);
}

// Offers each running job to `choose`, which says whether it is a victim and may amend it.
template <typename Choose>
std::vector<Victim> cheapest_first(State& state, const Stake& waiting, Choose choose) {
  std::vector<Victim> victims;
  for (const auto& [release, id] : state.releases) {
    const JobEntry& entry = state.jobs.at(id);
    Victim victim{&entry, id, stake_held_by(entry)};
    victim.leaving = entry.job.attempt->stopping.has_value();
    if (entry.placed == 0 || (!victim.leaving && entry.job.attempt->spared_until) || !choose(victim))
      continue;
    if (!victim.leaving && entry.job.attempt->began == state.now) {
      // The driver has yet to start it.
      ++state.prospects.for_all;
      state.retry_at = std::min(state.retry_at, state.now + 1s);
      continue;
    }
    victim.loss = victim.leaving ? 0 : work_lost(state, entry);
    victim.loss_per_gpu = victim.loss / gpus_or_a_little(std::min(victim.stake.gpus, waiting.gpus));
    victims.push_back(victim);
  }
  // On a tie, the job that came last goes first.
  std::ranges::sort(victims, [](const Victim& one, const Victim& other) {
    return std::tie(one.loss_per_gpu, other.id) < std::tie(other.loss_per_gpu, one.id);
  });
  return victims;
}

}  // namespace

bool might_have_victims(const State& state, const Stake& waiting) {
  if (!state.settings().preemption && state.settings().usage < UsageMode::lend) return false;
  if (state.accounts.has_quotas() && footing_of(waiting) != Precedence::Footing::borrowing) return true;
  return !state.preemptible_by_priority.empty() &&
         state.preemptible_by_priority.begin()->first < waiting.priority;
}

std::vector<Victim> possible_victims(State& state, const Stake& waiting) {
  return cheapest_first(state, waiting, [&](Victim& victim) {
    const Job& job = victim.entry->job;
    if (victim.leaving)
      return state.now < job.attempt->stopping->since + grace_of(state, job) + kExitAllowance;
    victim.unprotected = job.attempt->role == Role::guest && waiting.priority > victim.stake.priority;
    return victim.unprotected ||
           (state.settings().preemption && may_evict(state.accounts, waiting, victim.stake));
  });
}

std::vector<Victim> movable_jobs(State& state, const Stake& waiting) {
  return cheapest_first(state, waiting, [&](Victim& victim) {
    const bool resumes_whole = victim.entry->request().resumes() &&
                               victim.entry->placed == victim.entry->demand->pods && !victim.entry->never;
    victim.unprotected = !victim.leaving && victim.entry->job.attempt->role == Role::owner && resumes_whole &&
                         victim.stake.priority <= waiting.priority && victim.stake.gpus < waiting.gpus;
    return victim.unprotected;
  });
}

}  // namespace quoin
