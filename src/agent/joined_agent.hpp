#pragma once

#include <functional>
#include <string>

#include "agent/agent.hpp"
#include "agent/membership.hpp"
#include "agent/uplink.hpp"

namespace quoin::agent {

// The agent of a machine other than the server's: its pods, its uplink, and a socket for its users.
class JoinedAgent {
 public:
  struct Options {
    Path state_folder;
    Membership membership;
    std::string invitation;  // Empty if it has joined already.
    Machine machine;
    std::function<void(const std::string&)> log;
  };

  // While it joins, a refusal is thrown from the loop. Afterwards it only keeps trying.
  JoinedAgent(EventLoop& loop, Options options);

 private:
  Uplink::Handlers handlers();
  void note_failure(const DialFailure& failure);

  Options options_;
  Agent agent_;
  Uplink uplink_;
  Subscription socket_;
  std::string last_failure_;
};

}  // namespace quoin::agent
