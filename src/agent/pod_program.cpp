#include "agent/pod_program.hpp"

#include "agent/pod_environment.hpp"
#include "exec/emulated_gpu_file.hpp"
#include "exec/output_pattern.hpp"
#include "exec/signals.hpp"

namespace quoin::agent {
namespace {

constexpr Duration kTimeToRecordAnExit = 10s;

Result<ScopeSpec> scope_for(const PodOrder& order, const LocalNode& node, bool emulated) {
  std::vector<int> minor_numbers;
  for (const int device : emulated ? DeviceSet() : order.booking.devices) {
    const std::optional<int> minor = node.gpus.at(device).minor_number;
    if (!minor) return failure("it cannot be confined: NVML names no device file for GPU {}", device);
    minor_numbers.push_back(*minor);
  }
  return ScopeSpec{.unit = fmt::format("quoin-{}.scope", name_of(order.key)),
                   .description = fmt::format("Pod {} of Quoin job {}", order.key.pod, order.key.job.value()),
                   .devices = devices_for_gpus(minor_numbers),
                   .stop_timeout = order.grace + kTimeToRecordAnExit};
}

}  // namespace

Result<Program> program_for(const PodOrder& order, const Machine& machine, const PodSetting& setting) {
  const LocalNode* node = machine.find(order.booking.node);
  if (node == nullptr || !(order.booking.devices - DeviceSet::first(node->spec.gpus)).empty()) {
    return failure("its GPUs on {} are gone", order.booking.node);
  }
  const LaunchSpec& launch = *order.launch;
  const PodKey& key = order.key;
  const Result<int> stop_signal = parse_stop_signal(launch.stop_signal);
  if (!stop_signal) return tl::unexpected(stop_signal.error());
  const Result<std::string> output =
      expand_output_pattern(launch.output, {.job = key.job.value(), .attempt = key.attempt, .pod = key.pod});
  if (!output) return tl::unexpected(output.error());
  std::optional<std::string> emulated_gpu_file;
  if (machine.emulated) emulated_gpu_file = setting.folder / kEmulatedGpuFileName;

  Program program{.pod_name = name_of(key),
                  .account = launch.account,
                  .command = launch.allocation ? std::vector<std::string>() : launch.command,
                  .directory = launch.directory,
                  .umask = launch.umask,
                  .environment = pod_environment(order, node->gpus, emulated_gpu_file),
                  .output = *output,
                  .log = setting.log,
                  .log_heading = key.attempt > 1 ? fmt::format("attempt {}", key.attempt) : "",
                  .stop_signal = *stop_signal,
                  .grace = order.grace};
  if (order.lease) program.lease = {.contact_file = setting.contact_file, .length = *order.lease};
  const PodShape& shape = order.booking.shape;
  const MilliCpus asked = shape.cpus.value_or(MilliCpus());
  if (const auto near = pinning_for(node->neighbourhoods, order.booking.devices, shape.gpus, asked)) {
    program.cpus = near->cpus;
    if (near->numa_nodes.size() == 1) program.preferred_numa_node = near->numa_nodes.front();
  }
  if (!setting.scoped) return program;

  const Result<ScopeSpec> scope = scope_for(order, *node, machine.emulated);
  if (!scope) return tl::unexpected(scope.error());
  program.scope = *scope;
  // CUDA numbers only the GPUs that it can open.
  if (!machine.emulated)
    program.environment["CUDA_VISIBLE_DEVICES"] = join(DeviceSet::first(order.booking.devices.size()), ",");
  return program;
}

}  // namespace quoin::agent
