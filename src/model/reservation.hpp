#pragma once

#include <string>
#include <vector>

#include "base/time.hpp"
#include "model/ids.hpp"

namespace quoin::inline model {

// Nodes kept for some users or queues for a span of time, or for nobody.
struct Reservation {
  ReservationId id;
  std::vector<std::string> nodes;  // By name. Empty: all, even those that join later.
  Time from;
  Time until;
  Duration lead = 24h;  // Others' jobs with no time limit are kept off for this long before it opens.
  std::vector<std::string> users;
  std::vector<std::string> queues;  // Each with those below it.
  std::string reason;

  [[nodiscard]] bool is_maintenance() const { return users.empty() && queues.empty(); }
  bool operator==(const Reservation&) const = default;
};

// A reservation, and the jobs of others on its nodes that may still be running when it opens.
struct ReservationSummary {
  Reservation reservation;
  std::vector<JobId> to_be_stopped;  // They resume, and so will queue again.
  std::vector<JobId> running_on;     // Stopping these would lose work, so that is left to a person.
};

}  // namespace quoin::inline model
