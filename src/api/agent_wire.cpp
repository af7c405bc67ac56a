#include "api/agent_wire.hpp"

#include "api/messages.hpp"
#include "codec/codec.hpp"

namespace quoin {

static void map_fields(Fields& field, Rendezvous& rendezvous) {
  field("host", rendezvous.host);
  field("port", rendezvous.port);
}

static void map_fields(Fields& field, PodBooking& booking) {
  field("node", booking.node);
  field("devices", booking.devices);
  field("shape", booking.shape);
}

static void map_fields(Fields& field, PodOrder& order) {
  field("key", order.key);
  field("booking", order.booking);
  field("pods", order.pods);
  field("rendezvous", order.rendezvous);
  std::optional<std::shared_ptr<const LaunchSpec>> launch;
  if (order.launch) launch = order.launch;
  field("launch", launch);
  if (launch && !order.launch) order.launch = *launch;
  field("grace", order.grace);
  field("lease", order.lease);
  field("stop", order.stop);
  field("guest", order.guest);
}

static void map_fields(Fields& field, Orders& orders) {
  field("pods", orders.pods);
  field("written_off", orders.written_off);
  field("probes", orders.probes);
  field("health_stored", orders.health_stored);
}

static void map_fields(Fields& field, PodEnd& end) {
  field.one_of("outcome", end.outcome, {"succeeded", "failed", "refused", "lost", "replaced"});
  field("status", end.status);
  field("time", end.time);
  field("reason", end.reason);
}

static void map_fields(Fields& field, PodStatus& status) {
  field("key", status.key);
  field("booking", status.booking);
  field("end", status.end);
}

static void map_fields(Fields& field, Report& report) {
  field("pods", report.pods);
  field("health", report.health);
}

static void map_fields(Fields& field, Hello& hello) {
  field("version", hello.version);
  field("incarnation", hello.incarnation);
  field("host", hello.host);
  field("emulated", hello.emulated);
  field("nodes", hello.nodes);
  field("report", hello.report);
}

static void map_fields(Fields& field, RelayedRequest& request) {
  field("number", request.number);
  field("account", request.account);
  field("is_root", request.is_root);
  field("method", request.method);
  field("target", request.target);
  field("body", request.body);
}

static void map_fields(Fields& field, RelayedResponse& response) {
  field("number", response.number);
  field("status", response.status);
  field("content_type", response.content_type);
  field("body", response.body);
}

static void map_fields(Fields& field, LogQuestion& question) {
  auto offset = static_cast<std::int64_t>(question.query.offset);
  field("number", question.number);
  field("key", question.query.key);
  field("offset", offset);
  if (offset != static_cast<std::int64_t>(question.query.offset))
    question.query.offset = static_cast<std::size_t>(offset);
}

static void map_fields(Fields& field, LogAnswer& answer) {
  field("number", answer.number);
  field("text", answer.text);
  field("error", answer.error);
}

static void map_fields(Fields& field, AgentMessage& message) {
  field("hello", message.hello);
  field("report", message.report);
  field("use", message.use);
  field("ping", message.ping);
  field("log", message.log);
  field("request", message.request);
}

static void map_fields(Fields& field, ServerMessage& message) {
  field("welcome", message.welcome);
  field("refusal", message.refusal);
  field("orders", message.orders);
  field("pong", message.pong);
  field("log", message.log);
  field("response", message.response);
}

template <typename Message>
static Result<Message> read_wire_message(std::string_view text) {
  try {
    return from_json<Message>(text);
  } catch (const InputError& error) {
    return failure("a message makes no sense: {}", error.what());
  }
}

std::string wire_text(const AgentMessage& message) { return to_json(message); }
std::string wire_text(const ServerMessage& message) { return to_json(message); }
Result<AgentMessage> read_agent_message(std::string_view text) {
  return read_wire_message<AgentMessage>(text);
}
Result<ServerMessage> read_server_message(std::string_view text) {
  return read_wire_message<ServerMessage>(text);
}

}  // namespace quoin
