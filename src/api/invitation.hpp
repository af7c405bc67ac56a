#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/time.hpp"
#include "codec/fields_fwd.hpp"

// How a machine is let in.
namespace quoin::inline api {

// The bodies of /v1/invitations.
struct InvitationOrder {
  Duration valid = 1h;
  int uses = 1;
  std::optional<std::string> replace;  // It is good for this name alone, even if the name is taken.
};

struct IssuedInvitation {
  std::string server;
  std::string token;
  Time expires;
};

void map_fields(Fields& field, InvitationOrder& order);
void map_fields(Fields& field, IssuedInvitation& issued);

struct JoinToken {
  std::string secret;
  std::string pin;  // Of the server's authority. Empty if it has no TLS.

  [[nodiscard]] std::string text() const;
};

Result<JoinToken> parse_join_token(std::string_view text);

// For the names of agents and of their nodes.
Result<void> check_machine_name(std::string_view name);

}  // namespace quoin::inline api
