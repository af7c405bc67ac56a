#include "core/usage/monitor.hpp"

#include <algorithm>

#include "core/usage/appetite.hpp"

namespace quoin {
namespace {

constexpr MilliGpus kNoise{10};
// Kept free beyond an owner's peak, as a part of the GPU's memory.
constexpr int kMemoryMarginDivisor = 20;
constexpr Duration kWarningAhead = 5min;
constexpr int kMostDoublings = 16;

// A pod that we know nothing of, or that spins, is taken to use all that it has.
MilliGpus level_of(const std::optional<Reading>& reading) {
  if (!reading || reading->spinning) return kOneGpu;
  return reading->level <= kNoise ? MilliGpus() : reading->level;
}

bool is_plausible(const Reading& reading) {
  return reading.level >= MilliGpus() && reading.level <= kOneGpu &&
         reading.gpu_memory.value_or(Bytes()) >= Bytes();
}

void raise_peak(std::optional<Reading>& peak, const Reading& reading) {
  if (!peak) peak.emplace();
  peak->level = std::max(peak->level, reading.level);
  peak->gpu_memory = std::max(peak->gpu_memory, reading.gpu_memory);
  for (const auto& [name, amount] : reading.uses) peak->uses[name] = std::max(peak->uses[name], amount);
}

// Calls `visit(usage, claim)` for each placed pod with GPUs.
template <typename Entry, typename Visit>
void for_each_gpu_pod(Entry& entry, Visit&& visit) {
  const std::vector<Pod>& pods = entry.job.attempt->pods;
  for (std::size_t rank = 0; rank < std::min(pods.size(), entry.usage.pods.size()); ++rank) {
    if (pods[rank].state == PodState::placed && entry.demand->groups[pods[rank].group].shape.devices > 0) {
      visit(entry.usage.pods[rank], entry.claims[rank]);
    }
  }
}

Loan spare_of(const PodUsage& pod, const Shape& shape, const NodeSpec& node) {
  const MilliGpus ceiling = pod.higher_levels.empty()
                                ? level_of(pod.reading)
                                : std::max(pod.higher_levels.front().level, level_of(pod.reading));
  if (ceiling >= shape.share) return {};
  if (!node.gpu_memory) return {.share = shape.share - ceiling};
  if (!pod.reading->gpu_memory) return {};
  return {shape.share - ceiling,
          shape.device_memory_on(node) - *pod.peak->gpu_memory - *node.gpu_memory / kMemoryMarginDivisor};
}

UsageMode most_allowed_by(const JobEntry& entry) {
  return std::min(entry.request().when_idle, entry.user->parent->spec.when_idle);
}

bool can_be_reclaimed(const JobEntry& entry) {
  return entry.request().resumes() && most_allowed_by(entry) == UsageMode::reclaim;
}

void count_idle_spell(const State& state, const JobEntry& entry, Time end, UsageFindings& findings) {
  if (!entry.usage.idle_since || !can_be_reclaimed(entry)) return;
  const Duration beyond = end - *entry.usage.idle_since - state.settings().reclaim_after;
  if (beyond < Duration()) return;
  ++findings.reclaimable_jobs;
  findings.reclaimable_gpu_seconds += in_seconds(beyond) * in_gpus(entry.gpus_held);
}

void update_loans(State& state, JobEntry& entry, Time at) {
  JobUsage& usage = entry.usage;
  const Attempt& attempt = *entry.job.attempt;
  const bool willing =
      most_allowed_by(entry) >= UsageMode::lend && attempt.role == Role::owner && !attempt.stopping;
  state.usage.findings.lendable_gpu_seconds += in_gpus(usage.spare) * in_seconds(at - usage.spare_since);
  usage.spare = MilliGpus();
  usage.spare_since = at;

  Time next_forgetting = kNever;
  for_each_gpu_pod(entry, [&](PodUsage& pod, ClaimId id) {
    const Claim& claim = state.ledger->claim(id);
    std::erase_if(pod.higher_levels, [&](const PodUsage::PastLevel& past) { return past.forgotten <= at; });
    if (!pod.higher_levels.empty() && level_of(pod.reading) < claim.shape->share) {
      next_forgetting = std::min(next_forgetting, pod.higher_levels.front().forgotten);
    }
    const Loan spare =
        willing ? spare_of(pod, *claim.shape, state.inventory.node(claim.seat.node).spec) : Loan();
    usage.spare += spare.share * claim.shape->devices;
    // An idle owner that is leaving takes nothing back.
    Loan loan = state.traits.lends && state.settings().usage >= UsageMode::lend ? spare : Loan();
    if (attempt.stopping && level_of(pod.reading) == MilliGpus()) loan = pod.loan;
    if (loan.share > pod.loan.share) ++state.usage.offers;
    if (loan != pod.loan && state.ledger->book(claim.seat.node).guests > 0)
      state.usage.guests_to_check.insert(claim.seat.node);
    pod.loan = loan;
    state.ledger->set_loan(id, loan);
  });
  state.usage.forgettings.move(entry.job.id, usage.next_forgetting, next_forgetting);
}

void update_idleness(State& state, JobEntry& entry) {
  JobUsage& usage = entry.usage;
  const Attempt& attempt = *entry.job.attempt;
  bool idle = entry.gpus_held > MilliGpus() && attempt.whole_since && !attempt.stopping;
  for_each_gpu_pod(
      entry, [&](const PodUsage& pod, ClaimId) { idle = idle && level_of(pod.reading) == MilliGpus(); });
  if (idle != usage.idle_since.has_value()) {
    count_idle_spell(state, entry, state.now, state.usage.findings);
    usage.idle_since = idle ? std::optional(state.now) : std::nullopt;
    usage.warned = false;
  }
  Time next_step = kNever;
  if (idle && state.settings().usage == UsageMode::reclaim && can_be_reclaimed(entry)) {
    // A job that is slow to start looks idle, and would otherwise never get to run.
    const Duration after =
        state.settings().reclaim_after * (1 << std::min(entry.job.futile_reclaims, kMostDoublings));
    next_step = std::max(*usage.idle_since + after, attempt.spared_until.value_or(Time()));
    if (!usage.warned) next_step -= std::min(kWarningAhead, after / 2);
  }
  state.usage.idle_steps.move(entry.job.id, usage.next_idle_step, next_step);
}

}  // namespace

void record_reading(State& state, JobEntry& entry, const PodMeasured& event) {
  const std::vector<Pod>& pods = entry.job.attempt->pods;
  if (event.pod < 0 || event.pod >= std::ssize(pods) || pods[event.pod].state != PodState::placed) return;
  const auto reading = event.reading && is_plausible(*event.reading) ? event.reading : std::nullopt;
  if (reading) cover_measured_uses(state, entry, event.pod, *reading);
  if (state.settings().usage == UsageMode::off && !state.settings().coschedule) return;

  forget_old_levels(state);
  entry.usage.pods.resize(pods.size());
  PodUsage& pod = entry.usage.pods[event.pod];
  const MilliGpus before = level_of(pod.reading);
  std::erase_if(pod.higher_levels, [&](const PodUsage::PastLevel& past) { return past.level <= before; });
  if (before > level_of(reading))
    pod.higher_levels.push_back({before, state.now + state.settings().lend_after});
  pod.reading = reading;
  if (reading) raise_peak(pod.peak, *reading);
  reassess_usage(state, entry);
}

void forget_pod(State& state, JobEntry& entry, int rank) {
  if (rank >= std::ssize(entry.usage.pods)) return;
  forget_old_levels(state);
  PodUsage& pod = entry.usage.pods[rank];
  if (pod.peak) note_peak(state, entry, rank, *pod.peak);
  pod = {};
  if (entry.placed == 1) {
    reassess_usage(state, entry);
    entry.usage = {};
  }
}

void discard_readings(State& state, JobEntry& entry, const std::vector<int>& ranks) {
  if (entry.usage.pods.empty() || ranks.empty()) return;
  forget_old_levels(state);
  for (const int rank : ranks) {
    if (rank < std::ssize(entry.usage.pods)) entry.usage.pods[rank] = {};
  }
  reassess_usage(state, entry);
  if (std::ssize(ranks) == entry.placed) entry.usage = {};
}

void reassess_usage(State& state, JobEntry& entry) {
  if (entry.usage.pods.empty() || state.settings().usage == UsageMode::off) return;
  entry.usage.pods.resize(entry.job.attempt->pods.size());
  update_loans(state, entry, state.now);
  update_idleness(state, entry);
}

void forget_old_levels(State& state) {
  const Timeline& forgettings = state.usage.forgettings;
  while (forgettings.first_time() <= state.now)
    update_loans(state, state.jobs.at(forgettings.first_job()), forgettings.first_time());
}

bool was_seen_to_work(const JobEntry& entry) {
  return std::ranges::any_of(entry.usage.pods,
                             [](const PodUsage& pod) { return pod.peak && pod.peak->level > kNoise; });
}

UsageVerdict verdict_on(const State& state, const JobEntry& entry) {
  if (!entry.job.attempt) return {};
  int known = 0;
  int spinning = 0;
  int working = 0;
  int pods = 0;
  for_each_gpu_pod(entry, [&](const PodUsage& pod, ClaimId) {
    ++pods;
    if (!pod.reading) return;
    ++known;
    spinning += pod.reading->spinning ? 1 : 0;
    working += !pod.reading->spinning && pod.reading->level > kNoise ? 1 : 0;
  });
  if (working > 0) {
    std::string lacking = resource_that_starves(state, entry);
    return {lacking.empty() ? Activity::busy : Activity::starved, std::move(lacking)};
  }
  if (pods == 0 || known < pods) return {};
  return {.activity = spinning > 0 ? Activity::hung : Activity::idle, .idle_since = entry.usage.idle_since};
}

UsageFindings findings_so_far(State& state) {
  forget_old_levels(state);
  UsageFindings findings = state.usage.findings;
  for (const auto& [release, id] : state.releases) {
    const JobEntry& entry = state.jobs.at(id);
    findings.lendable_gpu_seconds +=
        in_gpus(entry.usage.spare) * in_seconds(state.now - entry.usage.spare_since);
    count_idle_spell(state, entry, state.now, findings);
  }
  findings.oversized = list_oversized(state);
  return findings;
}

}  // namespace quoin
