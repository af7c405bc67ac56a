#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/ledger/ledger.hpp"
#include "core/order/waiting_room.hpp"
#include "core/usage/job_usage.hpp"
#include "model/job.hpp"

namespace quoin {

// A job's facts, and what is derived from them.
struct JobEntry {
  Job job;
  std::shared_ptr<Demand> demand;
  std::shared_ptr<Demand> unbarred;  // What `demand` would be without the windows that it is `barred_by`.
  std::vector<WindowId> barred_by;
  Account* user = nullptr;
  std::optional<Duration> time_limit;  // Its own, or its queue's.
  std::optional<std::string> never;    // Why it can never start.

  std::vector<ClaimId> claims;  // By rank. Only those of placed pods mean anything.
  std::vector<ClaimId> hold_claims;
  int placed = 0;
  int pending = 0;
  MilliGpus gpus_held;

  JobUsage usage;
  struct {
    std::pair<Time, std::uint64_t> as_of;
    Time until;
  } lendable;                    // Caches lendable_until().
  Account* lane_user = nullptr;  // Without quotas, users need no lanes of their own.
  std::uint64_t no_plan_at = 0;  // The prospects_of() at which no eviction would make room for it.

  // Where it is filed.
  std::optional<Ticket> ticket;
  Charge charge;
  bool counted_as_evictable = false;
  Time alarm = kNever;    // When it next needs attention without any event.
  Time review = kNever;   // When its place in line is next worth another look.
  Time release = kNever;  // When it is expected to end.
  Time window_edge = kNever;

  [[nodiscard]] const JobRequest& request() const { return *job.request; }
};

// The jobs that are not over.
class JobTable {
 public:
  // Null if the id is taken.
  JobEntry* insert(Job job) {
    const auto [entry, fresh] = entries_.try_emplace(job.id);
    if (!fresh) return nullptr;
    entry->second.job = std::move(job);
    return &entry->second;
  }
  void erase(JobId id) { entries_.erase(id); }

  [[nodiscard]] JobEntry* find(JobId id) {
    const auto entry = entries_.find(id);
    return entry == entries_.end() ? nullptr : &entry->second;
  }
  [[nodiscard]] JobEntry& at(JobId id) { return entries_.at(id); }
  [[nodiscard]] const JobEntry& at(JobId id) const { return entries_.at(id); }

  // Sorted, so that nothing depends on hash order.
  [[nodiscard]] std::vector<JobId> ids() const {
    std::vector<JobId> ids;
    ids.reserve(entries_.size());
    for (const auto& [id, entry] : entries_) ids.push_back(id);
    std::ranges::sort(ids);
    return ids;
  }

 private:
  std::unordered_map<JobId, JobEntry> entries_;
};

}  // namespace quoin
