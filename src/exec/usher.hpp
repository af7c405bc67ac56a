#pragma once

#include "exec/account.hpp"
#include "exec/door.hpp"
#include "exec/pod_folder.hpp"

namespace quoin {

// Refuses a visitor who is not the pod's user. Otherwise it starts an usher: a child that runs the visitor's
// command and tells them its status. The usher is that user, so root reads nothing that a visitor sends.
void admit_visitor(const DoorLine& line, const Program& program, const UnixAccount& account);

}  // namespace quoin
