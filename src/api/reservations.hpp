#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codec/fields_fwd.hpp"
#include "model/reservation.hpp"

// The bodies under /v1/reservations.
namespace quoin::inline api {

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
void map_fields(Fields& field, Reservation& reservation);
void map_fields(Fields& field, ReservationSummary& summary);

}  // namespace quoin::inline api
