#pragma once

#include <string>

#include "live/daemon.hpp"
#include "live/status_api.hpp"
#include "net/stream.hpp"

namespace quoin::kube::inline status {

// Serves /healthz to anyone, and /metrics and the read-only dashboard to those who have the token.
class StatusServer {
 public:
  // Throws InputError if `listen` is not HOST:PORT.
  StatusServer(EventLoop& loop, const std::string& listen, const DaemonLog& log);
  StatusServer(const StatusServer&) = delete;
  StatusServer& operator=(const StatusServer&) = delete;

  void attach(LiveDriver& driver) { status_.attach(driver); }

 private:
  [[nodiscard]] Caller identify(const HttpRequest& request) const;
  void serve(const Peer& peer, const HttpRequest& request, const Respond& respond);

  StatusApi status_{nullptr, {"why"}};
  std::string token_;
  TcpListener listener_;
};

}  // namespace quoin::kube::inline status
