#include "api/client.hpp"

#include <cstdlib>

#include "base/format.hpp"
#include "codec/codec.hpp"

namespace quoin {
namespace {

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? std::nullopt : std::optional<std::string>(value);
}

std::string choose_address(const std::optional<std::string>& given) {
  if (given) return *given;
  if (const auto address = variable("QUOIN_SERVER")) return *address;
  return address_of(default_state_folder());
}

// A reply that cannot be read is the server's fault, not bad input.
template <typename T>
T read_reply(std::string_view body) {
  try {
    return from_json<T>(body);
  } catch (const InputError& error) {
    throw std::runtime_error(fmt::format("the server's reply makes no sense: {}", error.what()));
  }
}

}  // namespace

std::filesystem::path default_state_folder() {
  if (const auto state = variable("XDG_STATE_HOME")) return std::filesystem::path(*state) / "quoin";
  if (const auto home = variable("HOME")) return std::filesystem::path(*home) / ".local/state/quoin";
  throw InputError("HOME is not set, so there is no default server: give --state or --server");
}

std::filesystem::path socket_in(const std::filesystem::path& state_folder) {
  return state_folder / "quoin.sock";
}

std::string address_of(const std::filesystem::path& state_folder) {
  return "unix:" + socket_in(state_folder).string();
}

Client::Client(const std::optional<std::string>& address)
    : address_(choose_address(address)), http_(address_) {}

JobView Client::submit(const Submission& submission) {
  return read_reply<JobView>(call({"POST", "/v1/jobs", to_json(submission)}));
}

std::vector<JobView> Client::jobs() {
  std::vector<JobView> all;
  for (bool more = true; more;) {
    auto page = read_reply<std::vector<JobView>>(
        call({"GET", fmt::format("/v1/jobs?after={}", all.empty() ? 0 : all.back().id.value())}));
    more = std::ssize(page) == kJobsPerPage;
    std::ranges::move(page, std::back_inserter(all));
  }
  return all;
}

JobView Client::job(JobId id) {
  return read_reply<JobView>(call({"GET", fmt::format("/v1/jobs/{}", id.value())}));
}

WhyView Client::why(JobId id) {
  return read_reply<WhyView>(call({"GET", fmt::format("/v1/jobs/{}/why", id.value())}));
}

JobView Client::cancel(JobId id) {
  return read_reply<JobView>(call({"POST", fmt::format("/v1/jobs/{}/cancel", id.value())}));
}

std::string Client::read_log(const LogQuery& query) {
  std::string target =
      fmt::format("/v1/jobs/{}/logs?pod={}&offset={}", query.key.job.value(), query.key.pod, query.offset);
  if (query.key.attempt > 0) target += fmt::format("&attempt={}", query.key.attempt);
  return call({"GET", target});
}

QueuesView Client::queues() { return read_reply<QueuesView>(call({"GET", "/v1/queues"})); }

std::vector<NodeView> Client::nodes() {
  return read_reply<std::vector<NodeView>>(call({"GET", "/v1/nodes"}));
}

NodeView Client::change_node(const std::string& node, std::string_view verb, const NodeChange& change) {
  return read_reply<NodeView>(
      call({"POST", fmt::format("/v1/nodes/{}/{}", percent_encode(node), verb), to_json(change)}));
}

void Client::reload() { call({"POST", "/v1/reload"}); }

WindowSummary Client::reserve(const ReservationRequest& request) {
  return read_reply<WindowSummary>(call({"POST", "/v1/reservations", to_json(request)}));
}

std::vector<WindowSummary> Client::reservations() {
  return read_reply<std::vector<WindowSummary>>(call({"GET", "/v1/reservations"}));
}

Window Client::unreserve(WindowId id) {
  return read_reply<Window>(call({"POST", fmt::format("/v1/reservations/{}/remove", id.value())}));
}

std::string Client::call(const HttpRequest& request) {
  Result<HttpResponse> response = http_.send(request);
  if (!response) {
    throw ServerUnreachable(
        fmt::format("no server answers at {} ({}).\n"
                    "Start one with `quoin serve`, or name another with --server or QUOIN_SERVER.",
                    address_, response.error()));
  }
  const HttpStatus status = response->status;
  if (status == HttpStatus::ok || status == HttpStatus::created) return std::move(response->body);
  const std::string cause = printable(read_reply<Refusal>(response->body).error);
  if (status == HttpStatus::forbidden || status >= HttpStatus::server_error) throw std::runtime_error(cause);
  throw InputError(cause);
}

}  // namespace quoin
