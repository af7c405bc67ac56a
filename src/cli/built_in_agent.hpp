#pragma once

#include "agent/machine.hpp"
#include "server/server.hpp"

namespace quoin {

// Runs this machine's agent inside the server's process.
StartAgent built_in_agent(Machine machine);

}  // namespace quoin
