#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/agent_protocol.hpp"
#include "gpu/gpu.hpp"

namespace quoin::agent {

// The submitter's environment, plus the pod's rank, rendezvous and devices. `gpus` are all of its node's.
Environment pod_environment(const PodOrder& order, const std::vector<Gpu>& gpus,
                            const std::optional<std::string>& emulated_gpu_file);

}  // namespace quoin::agent
