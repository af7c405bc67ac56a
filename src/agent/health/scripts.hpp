#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "agent/machine.hpp"
#include "exec/helper_program.hpp"

// Operators' own checks. docs/operating/health.md has the protocol.
namespace quoin::agent::inline health {

constexpr Duration kHealthScriptTimeout = 30s;

std::string check_name_of_script(const std::string& script);

// None if the node is healthy. Fails if the script is broken, which says nothing of the node.
Result<std::vector<CheckFinding>> run_health_script(const std::string& script, const LocalNode& node,
                                                    Duration timeout = kHealthScriptTimeout,
                                                    const std::stop_token& stop = {});

}  // namespace quoin::agent::inline health
