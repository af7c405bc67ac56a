#include "api/dashboard.hpp"

#include <array>

#include "server/gateway.hpp"
#include "server/routes/route.hpp"
#include "server/tokens.hpp"

namespace quoin {
namespace {

constexpr Duration kLongestSignIn = 24h;
constexpr std::size_t kSignInsPerAccount = 20;

Answer show_dashboard(const Call& /*call*/) {
  return [](const Respond& respond) { respond(dashboard_response()); };
}

// The body is the same for everyone. The headers tell the page whose logs it may ask for.
Answer show_overview(const Call& call) {
  const HttpHeaders reader = {{"quoin-account", percent_encode(valid_utf8(call.caller.account))},
                              {"quoin-role", std::string(to_string(call.caller.clearance))}};
  return [&server = call.server, reader](const Respond& respond) {
    respond({.body = server.overview.text(server.controller), .headers = reader});
  };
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

constexpr std::array kDashboardRoutes = {
    Route{"GET", "/", Clearance::anyone, show_dashboard},
    Route{"GET", "/v1/overview", Clearance::viewer, show_overview},
    Route{"POST", "/v1/tokens/dashboard", Clearance::user, sign_in_to_dashboard},
};

}  // namespace

std::span<const Route> dashboard_routes() { return kDashboardRoutes; }

}  // namespace quoin
