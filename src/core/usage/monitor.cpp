#include "core/usage/monitor.hpp"

#include <algorithm>

#include "core/context/cost_model.hpp"

namespace quoin::core::inline usage {
namespace {

constexpr MilliGpus kNoise{10};  // What an idle GPU may still read.

constexpr int kMostDoublings = 16;

// A pod that we know nothing of, or that spins, is taken to use all that it has.
MilliGpus level_of(const std::optional<Reading>& reading) {
  if (!reading || reading->spinning) return kOneGpu;
  return reading->level <= kNoise ? MilliGpus() : reading->level;
}

void raise_peak(std::optional<Reading>& peak, const Reading& reading) {
  if (!peak) peak.emplace();
  peak->level = std::max(peak->level, reading.level);
  peak->gpu_memory = std::max(peak->gpu_memory, reading.gpu_memory);
  for (const auto& [name, amount] : reading.uses) peak->uses[name] = std::max(peak->uses[name], amount);
}

// Calls `visit(usage, claim)` for each placed pod with GPUs.
template <typename Usages, typename Visit>
void for_each_gpu_pod(const JobEntry& entry, Usages& usages, Visit&& visit) {
  const std::vector<Pod>& pods = entry.job.attempt->pods;
  for (std::size_t rank = 0; rank < std::min(pods.size(), usages.size()); ++rank) {
    if (pods[rank].state == PodState::placed && entry.demand->groups[pods[rank].group].shape.devices > 0)
      visit(usages[rank], entry.claims[rank]);
  }
}

UsageMode most_allowed_by(const JobEntry& entry) {
  return std::min(entry.request().when_idle, entry.user->parent->spec.when_idle);
}

bool can_be_reclaimed(const JobEntry& entry) {
  return entry.request().resumes() && most_allowed_by(entry) == UsageMode::reclaim;
}

// For how long the job may be idle before it is stopped. Its queue's limit is not for the job to waive.
std::optional<Duration> idle_time_allowed(const Context& context, const JobEntry& entry) {
  std::optional<Duration> allowed;
  if (context.traits.enforces_time_limits) allowed = entry.user->parent->spec.max_idle_time;
  if (context.settings().usage != UsageMode::reclaim || !can_be_reclaimed(entry)) return allowed;
  // A job that is slow to start looks idle, and would otherwise never get to run.
  const int doublings = std::min(entry.job.futile_reclaims, kMostDoublings);
  return std::min(allowed.value_or(kForever), context.settings().reclaim_after * (1 << doublings));
}

void count_idle_spell(const Context& context, const JobEntry& entry, std::optional<Time> since,
                      UsageFindings& findings) {
  if (!since || !can_be_reclaimed(entry)) return;
  const Duration beyond = context.now - *since - context.settings().reclaim_after;
  if (beyond < Duration()) return;
  ++findings.reclaimable_jobs;
  findings.reclaimable_gpu_seconds += in_seconds(beyond) * in_gpus(entry.gpus_held);
}

}  // namespace

Loan UsageMonitor::PodUsage::spare(const Shape& shape, const NodeSpec& node) const {
  const MilliGpus ceiling =
      std::max(higher_levels.empty() ? MilliGpus() : higher_levels.front().level, level_of(reading));
  if (ceiling >= shape.share) return {};
  if (!node.gpu_memory) return {.share = shape.share - ceiling};
  if (!reading->gpu_memory) return {};
  return {shape.share - ceiling,
          shape.device_memory_on(node) - *peak->gpu_memory - *node.gpu_memory / cost::kMemoryMarginDivisor};
}

void UsageMonitor::update_loans(const JobEntry& entry, JobUsage& usage, Time at) {
  const Attempt& attempt = *entry.job.attempt;
  const bool willing =
      most_allowed_by(entry) >= UsageMode::lend && attempt.role == Role::owner && !attempt.stopping;
  findings_.lendable_gpu_seconds += in_gpus(usage.spare) * in_seconds(at - usage.spare_since);
  usage.spare = MilliGpus();
  usage.spare_since = at;

  Time next_forgetting = kNever;
  for_each_gpu_pod(entry, usage.pods, [&](PodUsage& pod, ClaimId id) {
    const Claim& claim = ledger_.claim(id);
    std::erase_if(pod.higher_levels, [&](const PodUsage::PastLevel& past) { return past.forgotten <= at; });
    if (!pod.higher_levels.empty() && level_of(pod.reading) < claim.shape->share)
      next_forgetting = std::min(next_forgetting, pod.higher_levels.front().forgotten);
    const Loan spare =
        willing ? pod.spare(*claim.shape, ledger_.inventory().node(claim.seat.node).spec) : Loan();
    usage.spare += spare.share * claim.shape->devices;

    Loan loan = context_.traits.lends && context_.settings().usage >= UsageMode::lend ? spare : Loan();
    // An idle owner that is leaving takes nothing back.
    if (attempt.stopping && level_of(pod.reading) == MilliGpus()) loan = pod.loan;
    if (loan != pod.loan && ledger_.book(claim.seat.node).guests > 0) check_guests_on(claim.seat.node);
    pod.loan = loan;
    ledger_.set_loan(id, loan);
  });
  forgettings_.move(entry.job.id, usage.next_forgetting, next_forgetting);
}

void UsageMonitor::update_idleness(const JobEntry& entry, JobUsage& usage) {
  const Attempt& attempt = *entry.job.attempt;
  bool idle = entry.gpus_held > MilliGpus() && attempt.whole_since && !attempt.stopping;
  for_each_gpu_pod(entry, usage.pods, [&](const PodUsage& pod, ClaimId) {
    idle = idle && level_of(pod.reading) == MilliGpus();
  });
  if (idle != usage.idle_since.has_value()) {
    count_idle_spell(context_, entry, usage.idle_since, findings_);
    usage.idle_since = idle ? std::optional(context_.now) : std::nullopt;
    usage.warned.reset();
  }

  Time next_step = kNever;
  if (const std::optional<Duration> after = idle ? idle_time_allowed(context_, entry) : std::nullopt) {
    next_step = std::max(*usage.idle_since + *after, attempt.spared_until.value_or(Time()));
    // A warning that came late still gives its full notice.
    const Duration notice = std::min(cost::kWarningAhead, *after / 2);
    next_step = usage.warned ? std::max(next_step, *usage.warned + notice) : next_step - notice;
  }
  idle_steps_.move(entry.job.id, usage.next_idle_step, next_step);
}

void UsageMonitor::record(const JobEntry& entry, int rank, const std::optional<Reading>& reading) {
  if (context_.settings().usage == UsageMode::off && !context_.settings().coschedule) return;
  forget_old_levels();
  std::vector<PodUsage>& pods = usage_[entry.job.id].pods;
  pods.resize(entry.job.attempt->pods.size());
  PodUsage& pod = pods[rank];
  const MilliGpus before = level_of(pod.reading);
  std::erase_if(pod.higher_levels, [&](const PodUsage::PastLevel& past) { return past.level <= before; });
  if (before > level_of(reading))
    pod.higher_levels.push_back({before, context_.now + context_.settings().lend_after});
  pod.reading = reading;
  if (reading) raise_peak(pod.peak, *reading);
  reassess(entry);
}

void UsageMonitor::reassess(const JobEntry& entry) {
  const auto known = usage_.find(entry.job.id);
  if (known == usage_.end()) return;
  known->second.pods.resize(entry.job.attempt->pods.size());
  if (context_.settings().usage == UsageMode::off) return;
  update_loans(entry, known->second, context_.now);
  update_idleness(entry, known->second);
}

std::optional<Reading> UsageMonitor::forget_pod(const JobEntry& entry, int rank) {
  const auto known = usage_.find(entry.job.id);
  if (known == usage_.end()) return std::nullopt;
  forget_old_levels();
  std::optional<Reading> peak = std::exchange(known->second.pods[rank], {}).peak;
  if (entry.placed == 1) discard(entry, {rank});
  return peak;
}

void UsageMonitor::discard(const JobEntry& entry, const std::vector<int>& ranks) {
  const auto known = usage_.find(entry.job.id);
  if (known == usage_.end() || ranks.empty()) return;
  forget_old_levels();
  for (const int rank : ranks) known->second.pods[rank] = {};
  reassess(entry);
  if (std::ssize(ranks) == entry.placed) usage_.erase(known);
}

void UsageMonitor::forget_old_levels() {
  while (const std::optional<JobId> job = forgettings_.first_due(context_.now))
    update_loans(jobs_.at(*job), usage_.at(*job), forgettings_.first_time());
}

std::optional<Time> UsageMonitor::warn(const JobEntry& entry) {
  JobUsage& usage = usage_.at(entry.job.id);
  if (usage.warned) return std::nullopt;
  usage.warned = context_.now;
  reassess(entry);
  return usage.next_idle_step;
}

bool UsageMonitor::was_seen_to_work(JobId job) const {
  return std::ranges::any_of(usage_.at(job).pods,
                             [](const PodUsage& pod) { return pod.peak && pod.peak->level > kNoise; });
}

Time UsageMonitor::next_wakeup() const {
  if (!guests_to_check_.empty()) return context_.now;
  const bool lends = context_.settings().usage >= UsageMode::lend;
  return std::min(lends ? forgettings_.first_time() : kNever, idle_steps_.first_time());
}

// The sum of what is measured on the nodes that share a supply of the resource with `node`.
Amount UsageMonitor::measured_around(const Inventory::Node& node, const std::string& name, Tier tier) const {
  const Range nodes = ledger_.topology().domain_around(tier, node.position).nodes;
  std::set<JobId> jobs;
  for (int position = nodes.begin; position < nodes.end; ++position) {
    for (const ClaimId id : ledger_.book(ledger_.topology().node_at(position)).claims) {
      const Claim& claim = ledger_.claim(id);
      if (claim.runs() && usage_.contains(claim.job)) jobs.insert(claim.job);
    }
  }
  Amount total;
  for (const JobId id : jobs) {
    const std::vector<PodUsage>& pods = usage_.at(id).pods;
    for (std::size_t rank = 0; rank < pods.size(); ++rank) {
      const int position = ledger_.inventory().node(jobs_.at(id).job.attempt->pods[rank].seat.node).position;
      if (pods[rank].reading && position >= nodes.begin && position < nodes.end)
        total += amount_of(pods[rank].reading->uses, name);
    }
  }
  return total;
}

// A resource that the job uses, and of which more is wanted than there is. Empty if there is none.
std::string UsageMonitor::resource_that_starves(const JobEntry& entry) const {
  const Inventory& inventory = ledger_.inventory();
  const std::vector<PodUsage>& pods = usage_.at(entry.job.id).pods;
  for (std::size_t rank = 0; rank < pods.size(); ++rank) {
    const Inventory::Node& node = inventory.node(entry.job.attempt->pods[rank].seat.node);
    if (!pods[rank].reading || !node.present) continue;
    for (const auto& [name, used] : pods[rank].reading->uses) {
      const auto resource = inventory.find_resource(name);
      const auto capacity = resource ? inventory.capacity(node, *resource) : std::nullopt;
      if (used > Amount() && capacity &&
          measured_around(node, name, inventory.tier_of(*resource)) > *capacity)
        return name;
    }
  }
  return "";
}

UsageVerdict UsageMonitor::verdict_on(const JobEntry& entry) const {
  const auto usage = usage_.find(entry.job.id);
  if (usage == usage_.end()) return {};
  int known = 0;
  int spinning = 0;
  int working = 0;
  int pods = 0;
  for_each_gpu_pod(entry, usage->second.pods, [&](const PodUsage& pod, ClaimId) {
    ++pods;
    if (!pod.reading) return;
    ++known;
    spinning += pod.reading->spinning ? 1 : 0;
    working += !pod.reading->spinning && pod.reading->level > kNoise ? 1 : 0;
  });
  if (working > 0) {
    std::string lacking = resource_that_starves(entry);
    return {lacking.empty() ? Activity::busy : Activity::starved, std::move(lacking)};
  }
  if (pods == 0 || known < pods) return {};
  return {.activity = spinning > 0 ? Activity::hung : Activity::idle, .idle_since = usage->second.idle_since};
}

UsageFindings UsageMonitor::findings() {
  forget_old_levels();
  UsageFindings findings = findings_;
  for (const auto& [end, id] : jobs_.running()) {
    const auto usage = usage_.find(id);
    if (usage == usage_.end()) continue;
    findings.lendable_gpu_seconds +=
        in_gpus(usage->second.spare) * in_seconds(context_.now - usage->second.spare_since);
    count_idle_spell(context_, jobs_.at(id), usage->second.idle_since, findings);
  }
  return findings;
}

}  // namespace quoin::core::inline usage
