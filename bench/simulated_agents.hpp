#pragma once

#include <deque>
#include <string>
#include <thread>

#include "agent/uplink.hpp"
#include "api/invitation.hpp"

namespace quoin {

// Agents of eight GPUs that speak the real protocol over loopback, and start no process.
class SimulatedAgents {
 public:
  enum class Pods { run_on, end_at_once };

  SimulatedAgents(const IssuedInvitation& invitation, int count, Pods pods);
  SimulatedAgents(const SimulatedAgents&) = delete;
  SimulatedAgents& operator=(const SimulatedAgents&) = delete;
  ~SimulatedAgents() { loop_.stop(); }

 private:
  struct One {
    Report report;
    std::optional<agent::Uplink> uplink;
  };

  EventLoop loop_;
  std::deque<One> agents_;
  std::jthread thread_;
};

}  // namespace quoin
