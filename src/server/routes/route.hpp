#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "api/token_messages.hpp"
#include "base/text.hpp"
#include "codec/codec.hpp"
#include "net/http.hpp"
#include "server/controller.hpp"
#include "server/overview_cache.hpp"

namespace quoin {

class Admins;
class Meter;
class Tokens;
class Gateway;

// From `viewer` up, each may do all that those before it may.
enum class Clearance { anyone, node, viewer, user, admin };

std::string_view to_string(Clearance clearance);
Clearance clearance_of(TokenRole role);

struct Caller {
  std::string account;
  Clearance clearance = Clearance::anyone;
  std::optional<Time> expires;  // Of the token that they came with.
  bool read_only = false;
  // What they are told if they have no clearance.
  HttpStatus refusal_status = HttpStatus::unauthorized;
  std::string refusal;
};

// The parts of the server that routes use.
struct ServerContext {
  Controller& controller;
  Store& store;
  const Admins& admins;
  Tokens& tokens;
  const Meter& meter;
  Gateway& gateway;
  std::function<void()> reload;  // Throws InputError, and then changes nothing.
  OverviewCache overview{};
};

struct Call {
  ServerContext& server;
  Caller caller;
  HttpTarget target;
  std::string body;

  // The job or node that the path names.
  [[nodiscard]] const std::string& subject() const { return target.path.at(2); }
  [[nodiscard]] std::int64_t number(std::string_view key, std::int64_t least, std::int64_t most,
                                    std::int64_t absent) const;
};

class Refused : public std::runtime_error {
 public:
  Refused(HttpStatus code, const std::string& cause) : std::runtime_error(cause), status(code) {}

  HttpStatus status;
};

// A route acts at once, and returns how to answer. The answer is made only after its act is stored.
using Answer = std::function<void(const Respond& respond)>;

struct Route {
  std::string_view method;
  std::string_view pattern;
  Clearance clearance;
  Answer (*handle)(const Call&);
};

template <typename Body>
HttpResponse reply(const Body& body, HttpStatus status = HttpStatus::ok) {
  return {.status = status, .body = valid_utf8(to_json(body))};
}

template <typename MakeBody>
Answer answer_with(MakeBody make_body, HttpStatus status = HttpStatus::ok) {
  return [make_body = std::move(make_body), status](const Respond& respond) {
    respond(reply(make_body(), status));
  };
}

// These throw Refused if the path names none.
StoredJob named_job(const Call& call);
NodeId named_node(const Call& call);

// Acts on all of them, or throws Refused and acts on none.
void act_on_jobs(const Call& call, JobAction action, const std::vector<JobId>& ids);

std::span<const Route> job_routes();
std::span<const Route> array_routes();
std::span<const Route> history_routes();
std::span<const Route> cluster_routes();
std::span<const Route> reservation_routes();
std::span<const Route> token_routes();
std::span<const Route> status_routes();
std::span<const Route> machine_routes();
std::span<const Route> dashboard_routes();

}  // namespace quoin
