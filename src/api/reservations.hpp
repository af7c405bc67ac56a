#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/window.hpp"

// The bodies under /v1/reservations. What people call a reservation, the core calls a window.
namespace quoin {

class Fields;

struct ReservationRequest {
  std::string nodes;         // A hostlist, or "all".
  std::optional<Time> from;  // Unset: now, by the server's clock.
  std::optional<Time> until;
  std::optional<Duration> length;  // Instead of `until`.
  std::optional<Duration> lead;
  std::vector<std::string> users;
  std::vector<std::string> queues;
  std::string reason;
};

void map_fields(Fields& field, ReservationRequest& request);
void map_fields(Fields& field, Window& window);
void map_fields(Fields& field, WindowSummary& summary);

}  // namespace quoin
