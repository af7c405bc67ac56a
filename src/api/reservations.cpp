#include "api/reservations.hpp"

#include "codec/codec.hpp"

namespace quoin::inline api {

void map_fields(Fields& field, ReservationRequest& request) {
  QUOIN_FIELDS(field, request, nodes, from, until);
  field("for", request.length);
  QUOIN_FIELDS(field, request, lead, users, queues, reason);
}

void map_fields(Fields& field, Reservation& reservation) {
  QUOIN_FIELDS(field, reservation, id, nodes, from, until, lead, users, queues, reason);
}

void map_fields(Fields& field, ReservationSummary& summary) {
  map_fields(field, summary.reservation);
  field("jobs_to_be_stopped", summary.to_be_stopped);
  field("jobs_running_on", summary.running_on);
}

}  // namespace quoin::inline api
