#pragma once

#include "agent/machine.hpp"
#include "server/server.hpp"

namespace quoin::cli {

// Runs this machine's agent inside the server's process.
server::StartAgent built_in_agent(agent::Machine machine);

}  // namespace quoin::cli
