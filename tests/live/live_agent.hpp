#pragma once

#include <optional>
#include <string>

#include "live/live_server.hpp"

namespace quoin {

// A server whose own node has no GPUs, on a free port of loopback. It keeps that port when it starts again.
class HeadServer : public LiveServer {
 public:
  explicit HeadServer(const Words& more_flags = {},
                      const Words& variables = {});  // Its agents get those too.

  [[nodiscard]] std::string url() const;
  [[nodiscard]] std::string invite(const InvitationOrder& order = {}) const {
    return client().invite(order).token;
  }
};

// A real `quoin agent`, with its state in the server's folder. When dropped, it ends the server's jobs, which
// takes their agents; so declare every agent after the server.
class LiveAgent {
 public:
  // Joins, and waits until it is connected. With one emulated node, the node has the agent's name.
  LiveAgent(HeadServer& server, std::string name, const Words& flags = {"--emulate", "1x8"},
            const std::optional<std::string>& token = std::nullopt,
            const std::optional<std::string>& url = std::nullopt);
  LiveAgent(const LiveAgent&) = delete;
  LiveAgent& operator=(const LiveAgent&) = delete;
  ~LiveAgent();

  // Starts it again, with no flags but these.
  void start(const Words& flags = {});
  void await_connection() const;
  int end_with(int signal);
  void signal(int number) const { process_->signal(number); }

  [[nodiscard]] std::string log() const { return server_.contents(name_ + ".log"); }
  [[nodiscard]] Path state() const { return server_.dir.root() / name_; }

 private:
  HeadServer& server_;
  std::string name_;
  std::optional<Background> process_;
};

}  // namespace quoin
