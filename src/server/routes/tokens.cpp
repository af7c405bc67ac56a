#include "server/tokens.hpp"

#include "api/dashboard.hpp"
#include "exec/posix.hpp"
#include "server/gateway.hpp"
#include "server/routes/route.hpp"

namespace quoin::server::inline routes {
namespace {

constexpr std::size_t kLongestTokenText = 256;
constexpr Duration kLongestTokenLife = std::chrono::years(100);
constexpr Duration kLongestSignIn = 24h;
constexpr std::size_t kSignInsPerAccount = 20;

bool may_manage(const Caller& caller, const TokenView& token) {
  return caller.clearance == Clearance::admin || caller.account == token.account;
}

std::optional<Time> token_expiry(const TokenOrder& order, const Caller& caller, Time now) {
  if (!order.lifetime) return caller.expires;
  if (*order.lifetime <= Duration() || *order.lifetime > kLongestTokenLife) {
    throw InputError("lifetime: it must be more than 0, and at most 100 years");
  }
  return std::min(now + *order.lifetime, caller.expires.value_or(kNever));
}

Answer create_token(const Call& call) {
  const auto order = from_json<TokenOrder>(call.body);
  if (std::max(order.account.size(), order.note.size()) > kLongestTokenText) {
    throw InputError(fmt::format("an account or a note has at most {} bytes", kLongestTokenText));
  }
  const Time now = wall_clock_now();
  const TokenView token{.account = order.account.empty() ? call.caller.account : order.account,
                        .role = order.role,
                        .note = order.note,
                        .created = now,
                        .expires = token_expiry(order, call.caller, now)};
  if (!may_manage(call.caller, token) || clearance_of(token.role) > call.caller.clearance) {
    throw Refused(HttpStatus::forbidden,
                  "only an admin may make a token for another account, or for an admin");
  }
  return answer_with([issued = call.server.tokens.issue(token)] { return issued; }, HttpStatus::created);
}

Answer list_tokens(const Call& call) {
  return answer_with([&tokens = call.server.tokens, caller = call.caller] {
    std::vector<TokenView> shown = tokens.all();
    std::erase_if(shown, [&](const TokenView& token) { return !may_manage(caller, token); });
    return shown;
  });
}

Answer revoke_token(const Call& call) {
  const std::optional<TokenView> token = call.server.tokens.find(call.subject());
  // The subject is not quoted back, since it may be a secret given by mistake.
  if (!token) throw Refused(HttpStatus::not_found, "no token has that id; see `quoin token list`");
  if (!may_manage(call.caller, *token)) throw Refused(HttpStatus::forbidden, "that token is another's");
  call.server.tokens.revoke(token->id);
  return answer_with([revoked = *token] { return revoked; });
}

// Nobody revokes these by hand, and they must not use up an account's tokens.
void make_room_for_sign_in(Tokens& tokens, const std::string& account, Time now) {
  std::vector<TokenView> earlier = tokens.all();
  std::erase_if(earlier,
                [&](const TokenView& token) { return !token.read_only || token.account != account; });
  std::size_t left = earlier.size();
  for (const TokenView& token : earlier) {
    if (left < kSignInsPerAccount && token.expires > now) continue;
    tokens.revoke(token.id);
    --left;
  }
}

Answer sign_in_to_dashboard(const Call& call) {
  const SignInOrder order = call.body.empty() ? SignInOrder() : from_json<SignInOrder>(call.body);
  if (order.lifetime <= Duration() || order.lifetime > kLongestSignIn)
    throw InputError("lifetime: it must be more than 0, and at most 24h");
  const Time now = wall_clock_now();
  SignIn sign_in{.url = call.server.gateway.url_for_browser(order.host),
                 .expires = std::min(now + order.lifetime, call.caller.expires.value_or(kNever))};
  make_room_for_sign_in(call.server.tokens, call.caller.account, now);
  const TokenView token{
      .account = call.caller.account,
      .role = call.caller.clearance == Clearance::admin ? TokenRole::admin : TokenRole::user,
      .note = "dashboard (read only)",
      .created = now,
      .expires = sign_in.expires,
      .read_only = true};
  sign_in.secret = call.server.tokens.issue(token).secret;
  return answer_with([sign_in] { return sign_in; }, HttpStatus::created);
}

}  // namespace

std::vector<Route> token_routes() {
  return {
      {"POST", "/v1/tokens", Clearance::user, create_token},
      {"GET", "/v1/tokens", Clearance::user, list_tokens},
      {"DELETE", "/v1/tokens/*", Clearance::user, revoke_token},
      {"POST", "/v1/tokens/dashboard", Clearance::user, sign_in_to_dashboard},
  };
}

}  // namespace quoin::server::inline routes
