#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/time.hpp"
#include "net/http.hpp"

namespace quoin::inline live {

// From `viewer` up, each may do all that those before it may.
enum class Clearance { anyone, node, viewer, user, admin };

std::string_view to_string(Clearance clearance);

struct Caller {
  std::string account;
  Clearance clearance = Clearance::anyone;
  std::optional<Time> expires;  // Of the token that they came with.
  bool read_only = false;
  // What they are told if they have no clearance.
  HttpStatus refusal_status = HttpStatus::unauthorized;
  std::string refusal;
};

class Refused : public std::runtime_error {
 public:
  Refused(HttpStatus code, const std::string& cause) : std::runtime_error(cause), status(code) {}

  HttpStatus status;
};

std::optional<std::string_view> bearer_token_of(const HttpRequest& request);

// Throws Refused unless the caller has it.
void require_clearance(const Caller& caller, Clearance needed);

}  // namespace quoin::inline live
