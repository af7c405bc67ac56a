#include "api/reservations.hpp"

#include <algorithm>

#include "base/hostlist.hpp"
#include "base/parse.hpp"
#include "server/routes/route.hpp"
#include "server/stored_windows.hpp"

namespace quoin {
namespace {

constexpr std::size_t kLongestWindowReason = 500;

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

void check_admitted(const Rules& rules, const Window& window) {
  if (std::ranges::count(window.users, "") + std::ranges::count(window.queues, "") > 0)
    throw InputError("the name of a user or a queue is empty");
  for (const std::string& queue : window.queues) {
    if (!rules.queues.empty() && std::ranges::count(rules.queues, queue, &QueueSpec::name) == 0)
      throw InputError(fmt::format("the cluster file has no queue {}", in_quotes(queue)));
  }
}

void set_span(Window& window, const ReservationRequest& request, Time now) {
  if (request.until.has_value() == request.length.has_value())
    throw InputError("a reservation needs either `until` or `for`");
  const Time from = request.from.value_or(now);
  window.from = std::max(from, now);
  window.lead = request.lead.value_or(window.lead);
  for (const Duration span : {from.time_since_epoch(), request.length.value_or(Duration()), window.lead}) {
    if (span < Duration() || Time(span) > kLatestTime)
      throw InputError("a time or a span is negative or absurd");
  }
  window.until = request.until ? *request.until : from + *request.length;
  if (window.until <= from) throw InputError("a reservation must end after it begins");
  if (window.until <= now) throw InputError("that reservation would be over already");
  if (window.until > kLatestTime) throw InputError("a reservation must end before the year 2200");
}

// Overlapping reservations would each exclude the other's users, so that neither could run.
bool windows_clash(const Window& one, const Window& other) {
  const bool share_a_node = one.nodes.empty() || other.nodes.empty() ||
                            std::ranges::find_first_of(one.nodes, other.nodes) != one.nodes.end();
  return !one.is_maintenance() && !other.is_maintenance() && one.from < other.until &&
         other.from < one.until && share_a_node;
}

Answer list_reservations(const Call& call) {
  return answer_with(
      [&controller = call.server.controller] { return controller.engine().windows(controller.now()); });
}

Answer make_reservation(const Call& call) {
  Controller& controller = call.server.controller;
  const auto request = from_json<ReservationRequest>(call.body);
  const Time now = controller.now();
  Window window{.nodes = nodes_to_reserve(controller, request.nodes),
                .users = request.users,
                .queues = request.queues,
                .reason = request.reason};
  set_span(window, request, now);
  check_admitted(controller.cluster().rules, window);
  if (window.reason.size() > kLongestWindowReason)
    throw InputError(fmt::format("the reason is longer than {} bytes", kLongestWindowReason));
  for (const Window& other : stored_windows(call.server.store, now)) {
    if (windows_clash(window, other))
      throw Refused(HttpStatus::conflict, fmt::format("it overlaps reservation {}", other.id.value()));
  }
  store_new_window(call.server.store, window, now);
  controller.tell(WindowSet{window});
  // Asked before the next pass, which may already stop some of the jobs in its way. Its id is the highest.
  const std::vector<WindowSummary> windows = controller.engine().windows(now);
  if (windows.empty() || windows.back().window.id != window.id)
    throw InputError("that reservation would be over already");
  return answer_with([made = windows.back()] { return made; }, HttpStatus::created);
}

Answer remove_reservation(const Call& call) {
  for (const Window& window : stored_windows(call.server.store, call.server.controller.now())) {
    if (std::to_string(window.id.value()) != call.subject()) continue;
    erase_stored_window(call.server.store, window.id);
    call.server.controller.tell(WindowRemoved{window.id});
    return answer_with([window] { return window; });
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

}  // namespace quoin
