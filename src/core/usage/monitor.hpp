#pragma once

#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/capacity/capacity.hpp"
#include "core/jobs/job_table.hpp"
#include "model/usage.hpp"

namespace quoin::core::inline usage {

// Follows readings, and works out from them what each job has to lend and how long it has been idle. None of
// it is a fact: after a restart, use is unknown.
class UsageMonitor {
 public:
  UsageMonitor(const Context& context, Ledger& ledger, const JobTable& jobs)
      : context_(context), ledger_(ledger), jobs_(jobs) {}

  void record(const JobEntry& entry, int rank, const std::optional<Reading>& reading);
  // Call when the job starts to stop, gains pods, or has had its claims made anew.
  void reassess(const JobEntry& entry);
  // Call just before a pod gives up its seat. Returns the most that it was seen to use.
  std::optional<Reading> forget_pod(const JobEntry& entry, int rank);
  // The same for pods that a driver says are not where they were thought to be.
  void discard(const JobEntry& entry, const std::vector<int>& ranks);
  // Lets levels that are now `lend_after` old drop out.
  void forget_old_levels();

  // A guest on these nodes may no longer fit beside the owners.
  void check_guests_on(NodeId node) { guests_to_check_.insert(node); }
  std::set<NodeId> take_nodes_with_guests_to_check() { return std::exchange(guests_to_check_, {}); }

  // The next job that has been idle for long enough to be warned or, once warned, stopped.
  [[nodiscard]] std::optional<JobId> next_idle_job() const { return idle_steps_.first_due(context_.now); }
  // Returns when it will be stopped, or nothing if it has had its warning.
  std::optional<Time> warn(const JobEntry& entry);
  [[nodiscard]] bool was_seen_to_work(JobId job) const;  // In its current attempt.
  [[nodiscard]] Time next_wakeup() const;

  [[nodiscard]] UsageVerdict verdict_on(const JobEntry& entry) const;
  UsageFindings findings();  // Without `oversized`.

 private:
  struct PodUsage {
    struct PastLevel {
      MilliGpus level;
      Time forgotten;
    };
    std::optional<Reading> reading;
    std::optional<Reading> peak;
    std::vector<PastLevel> higher_levels;  // Within `lend_after`, the highest and oldest first.
    Loan loan;

    [[nodiscard]] Loan spare(const Shape& shape, const NodeSpec& node) const;
  };

  struct JobUsage {
    std::vector<PodUsage> pods;  // By rank.
    std::optional<Time> idle_since;
    std::optional<Time> warned;
    MilliGpus spare;  // In all, whether or not it may be lent.
    Time spare_since;
    Time next_forgetting = kNever;
    Time next_idle_step = kNever;  // Its warning, or its stop.
  };

  void update_loans(const JobEntry& entry, JobUsage& usage, Time at);
  void update_idleness(const JobEntry& entry, JobUsage& usage);
  [[nodiscard]] Amount measured_around(const Inventory::Node& node, const std::string& name, Tier tier) const;
  [[nodiscard]] std::string resource_that_starves(const JobEntry& entry) const;

  const Context& context_;
  Ledger& ledger_;
  const JobTable& jobs_;
  std::unordered_map<JobId, JobUsage> usage_;  // From a job's first reading until its last pod leaves.
  Timeline forgettings_;
  Timeline idle_steps_;
  std::set<NodeId> guests_to_check_;
  UsageFindings findings_;  // Of spells that are over.
};

}  // namespace quoin::core::inline usage
