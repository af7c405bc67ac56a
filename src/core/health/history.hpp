#pragma once

#include <array>
#include <deque>
#include <vector>

#include "core/learned/archive.hpp"
#include "model/health.hpp"

namespace quoin::core::inline health {

// A probe finds a silent fault about 3 times in 10, so it takes 9 passes to bring the chance of a miss under
// 5%.
constexpr int kPassesToTrust = 9;

struct CardHistory {
  Time due;                                   // For its next probe.
  Time probe_deadline = kNever;               // Set while it is being probed.
  std::array<Time, kPassesToTrust> passes{};  // Oldest first. A repair sets them all.
  int probes_since_use = 0;
  int slow_in_a_row = 0;
  int passes_in_a_row = 0;

  int suspect_incidents = 0;  // Each within a day of the last.
  Time last_suspect_xid = kNever;
  Time last_application_xid = kNever;
  JobId last_faulting_job;
};

// A pod that has left.
struct PastPod {
  JobId job;
  DeviceSet devices;
  Time from;
  Time until;
};

struct NodeHistory {
  Time slot;  // Its routine probes fall a whole number of periods after this, so that they come together.
  std::vector<CardHistory> cards;
  std::deque<PastPod> past_pods;  // The latest, oldest first.
};

// What the breaker counts.
struct RecentGate {
  static constexpr int kByProbe = -1;

  Time when;
  int source = kByProbe;  // Or an Xid.
  int gpus = 0;
  std::uint64_t node = 0;  // As wide as `when`, so that a snapshot holds no padding.
};

// All that is learned about the hardware.
struct HealthHistory {
  void save(Time now, ArchiveWriter& out) const;
  // Probes do not fall due while the scheduler is down, or they would all be in the way when it comes back.
  void load(Time now, ArchiveReader& in);

  std::vector<NodeHistory> nodes;  // By id.
  std::vector<RecentGate> recent_gates;
  Time budget_spent_until = kNever;  // Extra probes may run from this time on, and each puts it later.
  JobId last_gang_probed;            // The gang whose cards were last granted a probe as it left them.
};

}  // namespace quoin::core::inline health
