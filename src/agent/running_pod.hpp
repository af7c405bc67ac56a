#pragma once

#include <sys/types.h>

#include <functional>
#include <vector>

#include "agent/machine.hpp"
#include "api/agent_protocol.hpp"
#include "exec/posix.hpp"

namespace quoin {

// What those who measure a pod know of it. It is good for one turn of the loop.
struct RunningPod {
  PodKey key;
  const LocalNode* node = nullptr;
  const PodBooking* booking = nullptr;  // Its devices are all the node's.
  const Path* folder = nullptr;
  pid_t supervisor = 0;
  bool guest = false;
};

using ListRunningPods = std::function<std::vector<RunningPod>()>;

}  // namespace quoin
