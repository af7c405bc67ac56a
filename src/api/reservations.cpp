#include "api/reservations.hpp"

#include "codec/codec.hpp"

namespace quoin {

void map_fields(Fields& field, ReservationRequest& request) {
  field("nodes", request.nodes);
  field("from", request.from);
  field("until", request.until);
  field("for", request.length);
  field("lead", request.lead);
  field("users", request.users);
  field("queues", request.queues);
  field("reason", request.reason);
}

void map_fields(Fields& field, Reservation& reservation) {
  field("id", reservation.id);
  field("nodes", reservation.nodes);
  field("from", reservation.from);
  field("until", reservation.until);
  field("lead", reservation.lead);
  field("users", reservation.users);
  field("queues", reservation.queues);
  field("reason", reservation.reason);
}

void map_fields(Fields& field, ReservationSummary& summary) {
  map_fields(field, summary.reservation);
  field("jobs_to_be_stopped", summary.to_be_stopped);
  field("jobs_running_on", summary.running_on);
}

}  // namespace quoin
