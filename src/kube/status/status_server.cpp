#include "kube/status/status_server.hpp"

#include <cstdlib>

#include "api/dashboard.hpp"
#include "live/secrets.hpp"
#include "net/http_server.hpp"
#include "net/same_site.hpp"

namespace quoin::kube::inline status {
namespace {

// A Service or an Ingress may go by any name, and a page that rebinds its own name here still has no token.
Result<void> check_origin_only(const Peer& peer, const HttpRequest& request) {
  const std::string host = request.header("host");
  std::string name = host.substr(0, host.find(':'));
  if (name.ends_with('.')) name.pop_back();
  return check_same_site(peer, request, {name});
}

}  // namespace

StatusServer::StatusServer(EventLoop& loop, const std::string& listen, const DaemonLog& log) {
  Endpoint endpoint = or_input_error(parse_host_and_port(listen), "--listen");
  endpoint.tls = false;
  const char* variable = std::getenv("QUOIN_TOKEN");
  const std::string given(trim(variable == nullptr ? "" : variable));
  token_ = given.empty() ? random_secret() : given;

  const auto handle = [this](const Peer& peer, const HttpRequest& request, const Respond& respond) {
    refusing_on_error(respond, [&] { serve(peer, request, respond); });
  };
  const auto takes_large_body = [](const Peer&, const HttpRequest&) { return false; };
  listener_ =
      listen_on_tcp(loop, endpoint, {}, serve_http(loop, {.handle = handle, .knows = takes_large_body}));

  endpoint.port = listener_.port;
  log("listening on " + endpoint.url());
  if (is_every_address(endpoint.host)) endpoint.host = "localhost";  // As through `kubectl port-forward`.
  if (given.empty()) log("the dashboard is at " + SignIn{.url = endpoint.url(), .secret = token_}.link());
}

Caller StatusServer::identify(const HttpRequest& request) const {
  const std::optional<std::string_view> secret = bearer_token_of(request);
  if (secret && same_secret(digest_of(*secret), digest_of(token_))) return {.clearance = Clearance::viewer};
  return {.refusal = "this needs the token in QUOIN_TOKEN, or the one in the log"};
}

void StatusServer::serve(const Peer& peer, const HttpRequest& request, const Respond& respond) {
  if (request.method != "GET") throw Refused(HttpStatus::method_not_allowed, "all here is read-only");
  if (const Result<void> same = check_origin_only(peer, request); !same)
    throw Refused(HttpStatus::forbidden, same.error());
  const ApiCall call{status_, identify(request), parse_target(request.target)};
  const BasicRoute<ApiCall>& route = route_for(status_routes(), request.method, call, Clearance::viewer);
  require_clearance(call.caller, route.clearance);
  route.handle(call)(respond);
}

}  // namespace quoin::kube::inline status
