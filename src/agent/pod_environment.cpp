#include "agent/pod_environment.hpp"

#include <algorithm>

#include "exec/pod_folder.hpp"
#include "gpu/skipping.hpp"

namespace quoin::agent {
namespace {

constexpr const char* kMpsThreads = "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE";
constexpr const char* kMpsMemory = "CUDA_MPS_PINNED_DEVICE_MEM_LIMIT";

// Rounds up, so that a limit is never below the request.
template <typename Q>
std::int64_t steps_in(Q amount, Q step) {
  return std::max<std::int64_t>((amount + step - Q(1)) / step, 1);
}

// They bind only where an MPS daemon runs. A share has one GPU, which is the pod's device 0.
void set_mps_limits(Environment& variables, const PodShape& share, const Gpu& gpu) {
  const Bytes memory = share.gpu_memory.value_or(gpu.memory * share.gpus.count() / kOneGpu.count());
  const std::int64_t percent = share.is_share_by_memory() && gpu.memory > Bytes()
                                   ? steps_in(memory * 100, gpu.memory)
                                   : steps_in(share.gpus * 100, kOneGpu);
  variables[kMpsThreads] = std::to_string(percent);
  variables[kMpsMemory] = "0=" + std::to_string(steps_in(memory, mebibytes(1))) + "M";
}

}  // namespace

Environment pod_environment(const PodOrder& order, const std::vector<Gpu>& gpus,
                            const std::optional<std::string>& emulated_gpu_file) {
  using std::to_string;
  std::string uuids;
  for (const int device : order.booking.devices) uuids += (uuids.empty() ? "" : ",") + gpus.at(device).uuid;

  Environment variables = {
      // Indices are used where they are safe, since some frameworks fail on UUIDs. The variable is always
      // set, or a pod without GPUs would see them all.
      {"CUDA_VISIBLE_DEVICES", cuda_numbers_agree(gpus) ? join(order.booking.devices, ",") : uuids},
      {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"},
      {"QUOIN_GPU_UUIDS", uuids},
      {"QUOIN_JOB_ID", to_string(order.key.job.value())},
      {"QUOIN_ATTEMPT", to_string(order.key.attempt)},
      {"QUOIN_POD", to_string(order.key.pod)},
      {"QUOIN_PODS", to_string(order.pods)},
      // torchrun reads each of its options from PET_<OPTION>, and calls a pod a node.
      {"PET_NNODES", to_string(order.pods)},
      {"PET_NPROC_PER_NODE", to_string(std::max(1, order.booking.devices.size()))},
      {"PET_NODE_RANK", to_string(order.key.pod)},
      {"PET_MASTER_ADDR", order.rendezvous.host},
      {"PET_MASTER_PORT", to_string(order.rendezvous.port)},
      // Otherwise torchrun kills its workers after 30 s, whatever the grace.
      {"TORCH_ELASTIC_SHUTDOWN_TIMEOUT",
       to_string(std::chrono::ceil<std::chrono::seconds>(order.grace).count())},
  };
  // A job that was submitted from inside a pod carries that pod's variables, and these replace them.
  variables.insert(order.launch->environment.begin(), order.launch->environment.end());
  variables.erase(kEmulatedGpuVariable);
  if (emulated_gpu_file) variables[kEmulatedGpuVariable] = *emulated_gpu_file;
  if (order.booking.shape.gpus < kOneGpu && !order.booking.devices.empty()) {
    set_mps_limits(variables, order.booking.shape, gpus.at(*order.booking.devices.begin()));
  } else if (order.launch->environment.contains("QUOIN_JOB_ID")) {
    variables.erase(kMpsThreads);
    variables.erase(kMpsMemory);
  }
  return variables;
}

}  // namespace quoin::agent
