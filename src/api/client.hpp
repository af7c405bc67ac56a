#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "api/agent_protocol.hpp"
#include "api/messages.hpp"
#include "api/reservations.hpp"
#include "net/http_client.hpp"

namespace quoin {

// Where `serve` keeps its state unless told otherwise, and where it then listens.
std::filesystem::path default_state_folder();
std::filesystem::path socket_in(const std::filesystem::path& state_folder);
std::string address_of(const std::filesystem::path& state_folder);

class ServerUnreachable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The HTTP API, as calls. A request that the server finds wrong throws InputError, with the server's words.
class Client {
 public:
  // Without an address: $QUOIN_SERVER, or else the default server.
  explicit Client(const std::optional<std::string>& address);

  JobView submit(const Submission& submission);
  std::vector<JobView> jobs();
  JobView job(JobId id);
  WhyView why(JobId id);
  JobView cancel(JobId id);
  // The next part of a pod's log, of attempt 0 for the latest. Empty when there is no more for now.
  std::string read_log(const LogQuery& query);

  QueuesView queues();
  std::vector<NodeView> nodes();
  // `verb` is drain, resume, dead or remove.
  NodeView change_node(const std::string& node, std::string_view verb, const NodeChange& change = {});
  void reload();

  WindowSummary reserve(const ReservationRequest& request);
  std::vector<WindowSummary> reservations();
  Window unreserve(WindowId id);

 private:
  std::string call(const HttpRequest& request);

  std::string address_;
  HttpClient http_;
};

}  // namespace quoin
