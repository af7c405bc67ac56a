#pragma once

#include <functional>
#include <string>

#include "exec/posix.hpp"

// What the daemons do as they start.
namespace quoin::inline live {

// Makes the folder. Throws if a server or an agent has it.
[[nodiscard]] FileDescriptor lock_state_folder(const Path& folder);
void raise_descriptor_limit();

// Writes a line to standard error, with the time.
using DaemonLog = std::function<void(const std::string&)>;
DaemonLog make_daemon_log(bool quiet);

}  // namespace quoin::inline live
