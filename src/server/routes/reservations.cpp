#include "api/reservations.hpp"

#include <algorithm>

#include "base/hostlist.hpp"
#include "base/parse.hpp"
#include "server/routes/route.hpp"
#include "server/stored_reservations.hpp"

namespace quoin::server::inline routes {
namespace {

constexpr std::size_t kLongestReason = 500;
constexpr std::size_t kMostAdmitted = 10'000;
constexpr std::size_t kLongestAdmitted = 256;

// Sorted, or empty for all.
std::vector<std::string> nodes_to_reserve(Controller& controller, const std::string& hostlist) {
  if (hostlist == "all") return {};
  std::vector<std::string> names = or_input_error(expand_hostlist(hostlist), "nodes");
  if (names.empty()) throw InputError("nodes: name some, or say all");
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  for (const std::string& name : names) {
    if (!controller.fleet().nodes().find(name))
      throw InputError(fmt::format("there is no node {}", in_quotes(name)));
  }
  return names;
}

void check_admitted(const Rules& rules, const Reservation& reservation) {
  if (reservation.users.size() + reservation.queues.size() > kMostAdmitted)
    throw InputError(fmt::format("a reservation names at most {} users and queues", kMostAdmitted));
  for (const auto* names : {&reservation.users, &reservation.queues}) {
    for (const std::string& name : *names) {
      if (name.empty()) throw InputError("the name of a user or a queue is empty");
      if (name.size() > kLongestAdmitted)
        throw InputError(fmt::format("the name of a user or a queue has at most {} bytes", kLongestAdmitted));
    }
  }
  for (const std::string& queue : reservation.queues) {
    if (!rules.queues.empty() && std::ranges::count(rules.queues, queue, &QueueSpec::name) == 0)
      throw InputError(fmt::format("the cluster file has no queue {}", in_quotes(queue)));
  }
}

void set_span(Reservation& reservation, const ReservationRequest& request, Time now) {
  if (request.until.has_value() == request.length.has_value())
    throw InputError("a reservation needs either `until` or `for`");
  const Time from = request.from.value_or(now);
  reservation.from = std::max(from, now);
  reservation.lead = request.lead.value_or(reservation.lead);
  for (const Duration span :
       {from.time_since_epoch(), request.length.value_or(Duration()), reservation.lead}) {
    if (span < Duration() || Time(span) > kLatestTime)
      throw InputError("a time or a span is negative or absurd");
  }
  reservation.until = request.until ? *request.until : from + *request.length;
  if (reservation.until <= from) throw InputError("a reservation must end after it begins");
  if (reservation.until <= now) throw InputError("that reservation would be over already");
  if (reservation.until > kLatestTime) throw InputError("a reservation must end before the year 2200");
}

// Overlapping reservations would each exclude the other's users, so that neither could run.
bool overlap(const Reservation& one, const Reservation& other) {
  const bool share_a_node = one.nodes.empty() || other.nodes.empty() ||
                            std::ranges::find_first_of(one.nodes, other.nodes) != one.nodes.end();
  return !one.is_maintenance() && !other.is_maintenance() && one.from < other.until &&
         other.from < one.until && share_a_node;
}

Answer list_reservations(const Call& call) {
  return answer_with(
      [&controller = call.server.controller] { return controller.engine().reservations(controller.now()); });
}

Answer make_reservation(const Call& call) {
  Controller& controller = call.server.controller;
  const auto request = from_json<ReservationRequest>(call.body);
  const Time now = controller.now();
  Reservation reservation{.nodes = nodes_to_reserve(controller, request.nodes),
                          .users = request.users,
                          .queues = request.queues,
                          .reason = request.reason};
  set_span(reservation, request, now);
  check_admitted(controller.cluster().rules, reservation);
  if (reservation.reason.size() > kLongestReason)
    throw InputError(fmt::format("the reason is longer than {} bytes", kLongestReason));
  for (const Reservation& other : stored_reservations(call.server.store, now)) {
    if (overlap(reservation, other))
      throw Refused(HttpStatus::conflict, fmt::format("it overlaps reservation {}", other.id.value()));
  }
  store_new_reservation(call.server.store, reservation, now);
  controller.tell(ReservationSet{reservation});
  // Asked before the next pass, which may already stop some of the jobs in its way. Its id is the highest.
  const std::vector<ReservationSummary> reservations = controller.engine().reservations(now);
  if (reservations.empty() || reservations.back().reservation.id != reservation.id)
    throw InputError("that reservation would be over already");
  return answer_with([made = reservations.back()] { return made; }, HttpStatus::created);
}

Answer remove_reservation(const Call& call) {
  for (const Reservation& reservation :
       stored_reservations(call.server.store, call.server.controller.now())) {
    if (std::to_string(reservation.id.value()) != call.subject()) continue;
    erase_stored_reservation(call.server.store, reservation.id);
    call.server.controller.tell(ReservationRemoved{reservation.id});
    return answer_with([reservation] { return reservation; });
  }
  throw Refused(HttpStatus::not_found, "there is no reservation " + call.subject());
}

}  // namespace

std::vector<Route> reservation_routes() {
  return {
      {"GET", "/v1/reservations", Clearance::viewer, list_reservations},
      {"POST", "/v1/reservations", Clearance::admin, make_reservation},
      {"POST", "/v1/reservations/*/remove", Clearance::admin, remove_reservation},
  };
}

}  // namespace quoin::server::inline routes
