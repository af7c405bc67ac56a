#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.hpp"
#include "codec/fields_fwd.hpp"

// The bodies of /v1/tokens.
namespace quoin::inline api {

// Each may do all that those before it may.
enum class TokenRole { viewer, user, admin };

struct TokenOrder {
  std::string account;  // Empty: the caller's.
  TokenRole role = TokenRole::user;
  std::optional<Duration> lifetime;
  std::string note;
};

struct TokenView {
  std::string id;
  std::string account;
  TokenRole role = TokenRole::viewer;
  std::string note;
  Time created;
  std::optional<Time> expires;
  bool read_only = false;  // Whatever its role.
};

// The only time that the secret is told.
struct IssuedToken {
  TokenView token;
  std::string secret;
};

std::string_view to_string(TokenRole role);

void map_fields(Fields& field, TokenOrder& order);
void map_fields(Fields& field, TokenView& token);
void map_fields(Fields& field, IssuedToken& issued);

}  // namespace quoin::inline api
