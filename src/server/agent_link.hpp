#pragma once

#include <functional>
#include <string>

#include "api/agent_protocol.hpp"
#include "base/error.hpp"

namespace quoin {

inline const std::string kBuiltInAgent;  // The server's own has no name.

// How the server reaches one connected agent. No method may call back into the controller before it returns.
class AgentLink {
 public:
  using LogReply = std::function<void(Result<std::string>)>;

  virtual ~AgentLink() = default;

  virtual void send(const Orders& orders) = 0;
  virtual void read_log(const LogQuery& query, LogReply reply) = 0;
};

}  // namespace quoin
