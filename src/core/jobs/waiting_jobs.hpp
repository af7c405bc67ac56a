#pragma once

#include <map>
#include <set>

#include "core/placement/demand.hpp"
#include "core/quota/quota.hpp"
#include "model/job.hpp"

namespace quoin::core::inline jobs {

enum class Need { missing_pods, start, extra_pods };

// Jobs in one lane are refused for the same reasons, so a pass looks only at its head, however long it is.
struct LaneKey {
  Demand* demand = nullptr;
  Account* user = nullptr;
  int priority = 0;
  Preemptible preemptible = Preemptible::unset;
  Need need = Need::start;
  bool overdue = false;  // It has waited for `reserve_after`.
  bool resumes = false;  // It may be stopped at any time, and loses nothing by it.
  bool evicts = true;
  std::optional<JobId>
      alone;  // Set for a job that is like no other: it has pods, a nomination, or refused starts.

  auto operator<=>(const LaneKey&) const = default;
};

// A job's place in its lane. Less goes first.
struct SortKey {
  std::int64_t cost = 0;
  Time submitted;
  int round = 0;  // Pod by pod, jobs that arrive together take turns.
  JobId job;
  Duration length{};  // How long backfill takes it to run. It is here so that a lane can be searched quickly.

  auto operator<=>(const SortKey&) const = default;
};

inline QuotaRequest quota_of(const LaneKey& lane) {
  return {lane.user, lane.demand->gpus, lane.priority, lane.preemptible};
}

// Where a waiting job is filed.
struct Ticket {
  LaneKey lane;
  SortKey key;

  bool operator==(const Ticket&) const = default;
};

// The jobs that want seats.
class WaitingJobs {
 public:
  using Lane = std::set<SortKey>;

  void enter(const Ticket& ticket) { lanes_[ticket.lane].insert(ticket.key); }

  void leave(const Ticket& ticket) {
    const auto lane = lanes_.find(ticket.lane);
    lane->second.erase(ticket.key);
    if (lane->second.empty()) lanes_.erase(lane);
  }

  // In no meaningful order: Line sorts them.
  [[nodiscard]] const std::map<LaneKey, Lane>& lanes() const { return lanes_; }

 private:
  std::map<LaneKey, Lane> lanes_;
};

}  // namespace quoin::core::inline jobs
