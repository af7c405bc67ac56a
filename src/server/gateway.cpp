#include "server/gateway.hpp"

#include "net/same_site.hpp"
#include "server/access.hpp"
#include "server/routes/table.hpp"

namespace quoin::server {
namespace {

constexpr Duration kLongestInvitation = 365 * 24h;
constexpr std::size_t kShortestCredential = 32;

tl::unexpected<HttpResponse> refuse_channel(HttpStatus status, std::string cause) {
  return tl::unexpected(reply(Refusal{std::move(cause)}, status));
}

}  // namespace

Gateway::Gateway(EventLoop& loop, ServerContext& server, Store& store, DaemonLog log)
    : loop_(loop), server_(server), log_(std::move(log)), registry_(store) {}

const std::string& Gateway::listen(const Path& state_folder, const ListenOptions& options) {
  silence_ = options.silence;
  own_names_.push_back(options.public_host());
  HttpService service = api_over_tcp();
  service.upgrade = [this](const Peer&, const HttpRequest& request) { return admit(request); };
  return listener_.emplace(loop_, state_folder, options, serve_http(loop_, std::move(service))).url();
}

std::string Gateway::url_for_browser(const std::string& host) {
  if (listener_ && (host != this_host_name() || listener_->pin().empty())) return listener_->url();
  Endpoint endpoint{.host = "127.0.0.1"};
  if (!loopback_) loopback_ = listen_on_tcp(loop_, endpoint, {}, serve_http(loop_, api_over_tcp()));
  endpoint.port = loopback_->port;
  return endpoint.url();
}

HttpService Gateway::api_over_tcp() {
  const auto handle = [this, api = api_handler(server_)](const Peer& peer, HttpRequest request,
                                                         const Respond& respond) {
    const Result<void> same_site = check_same_site(peer, request, own_names_);
    if (!same_site) return respond(reply(Refusal{same_site.error()}, HttpStatus::forbidden));
    api(peer, std::move(request), respond);
  };
  const auto knows = [this](const Peer& peer, const HttpRequest& request) {
    return identify_caller(server_, peer, request).clearance > Clearance::anyone;
  };
  return {.handle = handle, .knows = knows};
}

IssuedInvitation Gateway::invite(const InvitationOrder& order) {
  if (!listener_)
    throw InputError("no other machine can reach this server: start it with --listen HOST:PORT");
  if (order.valid <= 0s || order.valid > kLongestInvitation)
    throw InputError("valid: give a span of up to a year");
  if (order.uses < 1) throw InputError("uses: give at least 1");
  if (order.replace) or_input_error(check_machine_name(*order.replace), "replace");
  const Time now = wall_clock_now();
  const JoinToken token{.secret = registry_.invite(order, now), .pin = listener_->pin()};
  return {.server = listener_->url(), .token = token.text(), .expires = now + order.valid};
}

bool Gateway::revoke(const std::string& agent) {
  const bool known = registry_.revoke(agent);
  hang_up(agent, "its credential was revoked");
  return known;
}

tl::expected<HttpService::TakeChannel, HttpResponse> Gateway::admit(const HttpRequest& request) {
  if (request.target != kAgentChannelPath)
    return refuse_channel(HttpStatus::not_found, "there is no such channel");
  const std::string version = request.header(kVersionHeader);
  if (version != std::to_string(kAgentProtocolVersion)) {
    return refuse_channel(
        HttpStatus::conflict,
        fmt::format("the agent speaks version {} of the protocol, and the server {}: upgrade the older",
                    in_quotes(version), kAgentProtocolVersion));
  }
  const std::string agent = request.header(kAgentHeader);
  const std::string credential = request.header(kCredentialHeader);
  const std::string invitation = request.header(kInvitationHeader);
  if (const Result<void> named = check_machine_name(agent); !named) {
    return refuse_channel(HttpStatus::bad_request, named.error());
  }
  if (!registry_.knows(agent, credential)) {
    if (invitation.empty() || credential.size() < kShortestCredential) {
      return refuse_channel(HttpStatus::unauthorized,
                            "this machine's credential is not known; `quoin invite` lets it join");
    }
    try {
      const Result<void> enrolled = registry_.enrol(agent, credential, invitation, wall_clock_now());
      if (!enrolled) return refuse_channel(HttpStatus::forbidden, enrolled.error());
    } catch (const StoreError& error) {
      return refuse_channel(HttpStatus::storage_full, error.what());
    }
    log_(fmt::format("agent {} joined", agent));
  }
  return [this, agent, credential](std::shared_ptr<Channel> channel) {
    if (registry_.knows(agent, credential))
      take(agent, std::move(channel));  // It may just have been revoked.
  };
}

void Gateway::take(const std::string& agent, std::shared_ptr<Channel> channel) {
  hang_up(agent, "it connected again");
  RemoteAgent::Terms terms{
      .name = agent, .silence = silence_, .log = log_, .on_end = [this, agent] { agents_.erase(agent); }};
  agents_[agent] = std::make_unique<RemoteAgent>(loop_, server_, std::move(channel), std::move(terms));
  agents_[agent]->start();
}

void Gateway::hang_up(const std::string& agent, const std::string& cause) {
  if (const auto connected = agents_.find(agent); connected != agents_.end()) connected->second->end(cause);
}

}  // namespace quoin::server
