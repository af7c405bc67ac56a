#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/jobs/waiting_jobs.hpp"
#include "core/ledger/transaction.hpp"

namespace quoin::core::inline jobs {

// A job's facts, and what is derived from them.
struct JobEntry {
  Job job;

  std::shared_ptr<Demand> demand;
  std::shared_ptr<Demand> full_demand;  // What `demand` would be without the reservations in `barred_by`.
  std::vector<ReservationId> barred_by;
  Account* user = nullptr;
  Account* lane_user = nullptr;        // Without quotas, users need no lanes of their own.
  std::optional<Duration> time_limit;  // Its own, or its queue's.
  std::shared_ptr<const Cause> never;  // Why it can never start. Null if it can.

  std::vector<ClaimId> claims;  // By rank. Only those of placed pods mean anything.
  std::vector<ClaimId> nominated_claims;
  int placed = 0;
  int pending = 0;
  MilliGpus gpus_held;
  Charge charge;

  // Where JobTable::file() has put it.
  std::optional<Ticket> ticket;
  bool counted_as_evictable = false;
  Time deadline = kNever;
  Time review = kNever;
  Time reservation_edge = kNever;
  mutable Time expected_end = kNever;

  // Caches, which spare work and change no answer.
  mutable std::pair<Time, std::uint64_t> backfill_as_of;
  mutable Time backfill_until;
  mutable std::uint64_t no_plan_at = 0;  // The eviction prospects at which no plan was found for it.

  [[nodiscard]] const JobRequest& request() const { return *job.request; }
  [[nodiscard]] bool has_firm_nomination() const { return job.nomination && is_firm(job.nomination->kind); }
  [[nodiscard]] QuotaRequest quota_for(MilliGpus gpus) const {
    return {user, gpus, request().priority, request().effective_preemptible()};
  }
};

// Calls `visit(claim)` for each of the job's placed pods.
template <typename Visit>
void for_each_claim(const JobEntry& entry, Visit&& visit) {
  for (std::size_t rank = 0; rank < entry.claims.size(); ++rank) {
    if (entry.job.attempt->pods[rank].state == PodState::placed) visit(entry.claims[rank]);
  }
}

inline void ignore_pods(Transaction& transaction, const JobEntry& entry) {
  for_each_claim(entry, [&](ClaimId claim) { transaction.ignore(claim); });
}

inline void ignore_nomination(Transaction& transaction, const JobEntry& entry) {
  for (const ClaimId claim : entry.nominated_claims) transaction.ignore(claim);
}

}  // namespace quoin::core::inline jobs
