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

void map_fields(Fields& field, Window& window) {
  field("id", window.id);
  field("nodes", window.nodes);
  field("from", window.from);
  field("until", window.until);
  field("lead", window.lead);
  field("users", window.users);
  field("queues", window.queues);
  field("reason", window.reason);
}

void map_fields(Fields& field, WindowSummary& summary) {
  map_fields(field, summary.window);
  field("jobs_to_be_stopped", summary.to_be_stopped);
  field("jobs_running_on", summary.running_on);
}

}  // namespace quoin
