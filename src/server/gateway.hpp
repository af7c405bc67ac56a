#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "live/daemon.hpp"
#include "net/http_server.hpp"
#include "server/agent_registry.hpp"
#include "server/api_listener.hpp"
#include "server/remote_agent.hpp"

namespace quoin::server {

// The TCP side of the server: it issues invitations, authenticates agents, and holds their connections.
class Gateway {
 public:
  Gateway(EventLoop& loop, ServerContext& server, Store& store, DaemonLog log);

  // Serves the API, and agents' channels, on a TCP port. Returns its URL.
  const std::string& listen(const Path& state_folder, const ListenOptions& options);

  // Where a browser on that host finds the dashboard. For one on this machine, a plain port on loopback is
  // opened if there is none, so that no certificate has to be trusted.
  std::string url_for_browser(const std::string& host);

  // Throws InputError if the order is absurd, or the server does not listen.
  IssuedInvitation invite(const InvitationOrder& order);
  // Hangs up on the agent, which then needs a new invitation. Returns whether it had a credential.
  bool revoke(const std::string& agent);

 private:
  HttpService api_over_tcp();
  tl::expected<HttpService::TakeChannel, HttpResponse> admit(const HttpRequest& request);
  void take(const std::string& agent, std::shared_ptr<Channel> channel);
  void hang_up(const std::string& agent, const std::string& cause);

  EventLoop& loop_;
  ServerContext& server_;
  DaemonLog log_;
  AgentRegistry registry_;
  Duration silence_{};
  std::map<std::string, std::unique_ptr<RemoteAgent>> agents_;
  std::optional<ApiListener> listener_;
  std::vector<std::string> own_names_ = this_host_aliases();
  std::optional<TcpListener> loopback_;
};

}  // namespace quoin::server
