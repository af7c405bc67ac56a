#include "api/token_messages.hpp"

#include <array>

#include "codec/codec.hpp"

namespace quoin::inline api {

std::string_view to_string(TokenRole role) {
  constexpr std::array<std::string_view, 3> kNames = {"viewer", "user", "admin"};
  return kNames.at(static_cast<std::size_t>(role));
}

void map_fields(Fields& field, TokenOrder& order) {
  QUOIN_FIELDS(field, order, account, role, lifetime, note);
}

void map_fields(Fields& field, TokenView& token) {
  QUOIN_FIELDS(field, token, id, account, role, note, created, expires, read_only);
}

void map_fields(Fields& field, IssuedToken& issued) {
  map_fields(field, issued.token);
  field("secret", issued.secret);
}

}  // namespace quoin::inline api
