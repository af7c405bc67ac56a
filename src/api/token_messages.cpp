#include "api/token_messages.hpp"

#include <array>

#include "codec/codec.hpp"

namespace quoin {

std::string_view to_string(TokenRole role) {
  constexpr std::array<std::string_view, 3> kNames = {"viewer", "user", "admin"};
  return kNames.at(static_cast<std::size_t>(role));
}

void map_fields(Fields& field, TokenOrder& order) {
  field("account", order.account);
  field("role", order.role);
  field("lifetime", order.lifetime);
  field("note", order.note);
}

void map_fields(Fields& field, TokenView& token) {
  field("id", token.id);
  field("account", token.account);
  field("role", token.role);
  field("note", token.note);
  field("created", token.created);
  field("expires", token.expires);
  field("read_only", token.read_only);
}

void map_fields(Fields& field, IssuedToken& issued) {
  map_fields(field, issued.token);
  field("secret", issued.secret);
}

}  // namespace quoin
