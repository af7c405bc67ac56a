#pragma once

#include <string>
#include <vector>

#include "exec/door.hpp"

namespace quoin {

// Whether a visit from this process gets a terminal of its own.
bool visit_has_terminal();

// Runs a command behind a pod's door as if it ran here: it has this process's streams and hears its signals.
// Returns its exit status. Throws InputError if the supervisor refuses.
int visit_pod(const DoorLine& line, std::vector<std::string> command, std::string directory);

}  // namespace quoin
