#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "codec/codec.hpp"
#include "live/access.hpp"
#include "model/ids.hpp"

namespace quoin::inline live {

class StatusApi;

struct ApiCall {
  StatusApi& status;
  Caller caller;
  HttpTarget target;
  std::string body;

  // The job or node that the path names.
  [[nodiscard]] const std::string& subject() const { return target.path.at(2); }
  [[nodiscard]] JobId job_id() const;  // Throws Refused if the subject is not a number.
  [[nodiscard]] Refused no_such_job(const std::optional<std::string>& why = std::nullopt) const {
    return {HttpStatus::not_found, "there is no job " + subject() + (why ? ": " + *why : "")};
  }
  [[nodiscard]] std::int64_t number(std::string_view key, std::int64_t least, std::int64_t most,
                                    std::int64_t absent) const;
};

// A route acts at once, and returns how to answer. The server makes the answer only after the act is stored.
using Answer = std::function<void(const Respond& respond)>;

// `Call` is ApiCall, or a driver's extension of it.
template <typename Call>
struct BasicRoute {
  std::string_view method;
  std::string_view pattern;  // A `*` matches any one segment.
  Clearance clearance;
  std::function<Answer(const Call&)> handle;
};

bool path_matches(std::string_view pattern, const HttpTarget& target);

// Throws Refused if there is none. Only a caller with the clearance `to_browse` is told that a path is
// unknown.
template <typename Call>
const BasicRoute<Call>& route_for(const std::vector<BasicRoute<Call>>& routes, std::string_view method,
                                  const Call& call, Clearance to_browse) {
  bool path_exists = false;
  for (const BasicRoute<Call>& route : routes) {
    if (!path_matches(route.pattern, call.target)) continue;
    if (route.method == method) return route;
    path_exists = true;
  }
  require_clearance(call.caller, to_browse);
  if (path_exists)
    throw Refused(HttpStatus::method_not_allowed, "this path does not take " + std::string(method));
  throw Refused(HttpStatus::not_found, "there is no such path; the API is under /v1");
}

// Runs the task, and turns whatever it throws into a response.
void refusing_on_error(const Respond& respond, const std::function<void()>& task);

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

}  // namespace quoin::inline live
