#include "cli/machine_flags.hpp"

#include <set>

#include "agent/health/kernel_log.hpp"
#include "agent/health/scripts.hpp"
#include "api/server_choice.hpp"
#include "base/parse.hpp"
#include "base/text.hpp"
#include "cli/doctor/checks.hpp"
#include "exec/scope.hpp"
#include "gpu/gpu.hpp"
#include "net/endpoint.hpp"

namespace quoin::cli {
namespace {

constexpr Duration kPatienceWithHost = 5s;

void choose_cards(const MachineFlags& flags, agent::Machine& machine) {
  const std::string list = flags.excluded_gpus.value_or("");
  for (const std::string_view name : split_list(list, ",")) {
    Result<void> outcome = failure("this machine has no GPUs");
    for (agent::LocalNode& node : machine.nodes) {
      const Result<void> here = exclude_gpu(node.gpus, name);
      if (!outcome) outcome = here;
    }
    or_input_error(outcome, "--exclude-gpus");
  }
  for (agent::LocalNode& node : machine.nodes) {
    if (!machine.emulated) agent::describe_offered_gpus(node);
    if (!flags.no_pinning && !machine.emulated) node.neighbourhoods = find_neighbourhoods(node.gpus);
    for (std::size_t device = 0; device < node.gpus.size(); ++device) {
      const std::string& why = node.gpus[device].skipped;
      if (!why.empty())
        fmt::print(stderr, "quoin: GPU {} of {} is skipped: {}\n", device, node.spec.name, why);
    }
  }
}

agent::HealthOptions health_options(const MachineFlags& flags, bool emulated) {
  agent::HealthOptions options{.kernel_log =
                                   flags.kernel_log.value_or(emulated ? "" : agent::default_kernel_log())};
  if (flags.kernel_log && !flags.kernel_log->empty())
    or_input_error(agent::open_kernel_log(*flags.kernel_log), "--kernel-log");
  std::set<std::string> checks;
  for (const std::string& script : flags.scripts) {
    options.scripts.push_back(checked_helper_path("--health-script", script));
    if (!checks.insert(agent::check_name_of_script(script)).second)
      throw InputError(fmt::format("--health-script: {} has the same file name as another", script));
  }
  if (flags.scripts_every)
    options.scripts_every = or_input_error(parse_positive_span(*flags.scripts_every), "--health-every");
  if (!flags.dcgm_diag) return options;
  if (flags.dcgm_diag != "1" && flags.dcgm_diag != "2")
    throw InputError("--dcgm-diag: give 1 or 2, since higher levels outlast a probe's 2 minutes");
  options.dcgm_diag_level = flags.dcgm_diag == "1" ? 1 : 2;
  return options;
}

agent::PodAllowance pod_allowance(const MachineFlags& flags) {
  agent::PodAllowance allowance{.devices = flags.allowed_devices};
  if (flags.log_limit) allowance.log = or_input_error(parse_bytes(*flags.log_limit), "--log-limit");
  if (allowance.log < mebibytes(1)) throw InputError("--log-limit: give at least 1Mi");
  for (const std::string& device : allowance.devices) {
    const bool is_named =
        device.starts_with("/dev/") || device.starts_with("char-") || device.starts_with("block-");
    // systemd would refuse every pod's scope, or take a pattern for the name of a file.
    if (is_named && device.find_first_of(device.starts_with('/') ? " \t\n*?[" : " \t\n") == std::string::npos)
      continue;
    throw InputError(fmt::format(
        "--allow-device: {} is neither one file under /dev nor a driver of /proc/devices, as in char-drm",
        in_quotes(device)));
  }
  return allowance;
}

// What would make pods fail later, in ways that are hard to trace.
void prepare_host(const agent::Machine& machine) {
  if (!systemd_runs() || machine.nodes.empty()) return;
  CheckResults checks = {check_shared_memory(kPatienceWithHost)};
  if (pods_get_scopes() && !machine.emulated) {
    // CUDA would load the module at first use, which is too late for a scope that has started.
    if (check_unified_memory().state != CheckStatus::ok)
      (void)run_helper({.command = {"nvidia-modprobe", "--unified-memory", "--create-nvidia-device-file=0"}},
                       kPatienceWithHost);
    checks.push_back(check_unified_memory());
  }
  for (const CheckResult& check : checks) {
    if (check.state == CheckStatus::warning)
      fmt::print(stderr, "warning: {}; {}\n", check.detail, check.mend);
  }
}

}  // namespace

void MachineFlags::add_to(Command& command) {
  command.arguments.insert(
      command.arguments.end(),
      {{"--exclude-gpus", "LIST", "Never hand out these GPUs: numbers or UUIDs, as 0,3", &excluded_gpus},
       {"--no-pinning", "", "Do not pin pods to the cores next to their GPUs", &no_pinning},
       {"--allow-device", "DEVICE", "Let pods open this too, as /dev/kvm or char-drm; may be repeated",
        &allowed_devices},
       {"--log-limit", "SIZE", "How much of each pod's output is kept (default 1Gi)", &log_limit},
       {"--sample-every", "SPAN", "How often GPUs are read (default 1s, at least 0.1s)", &sample_every},
       {"--dcgm-exporter", "URL", "Scrape this, and not NVML; GPUs are then never lent", &dcgm_exporter},
       {"--kernel-log", "FILE", "Read Xids from this (default /dev/kmsg; '' for none)", &kernel_log},
       {"--health-script", "PROGRAM", "A check of your own; may be repeated", &scripts},
       {"--health-every", "SPAN", "The pause between a script's runs (default 1m)", &scripts_every},
       {"--dcgm-diag", "LEVEL", "Run `dcgmi diag` at level 1 or 2 in each probe", &dcgm_diag}});
}

agent::Machine MachineFlags::applied_to(agent::Machine machine) const {
  choose_cards(*this, machine);
  if (sample_every)
    machine.sampling.every = or_input_error(parse_positive_span(*sample_every), "--sample-every");
  if (machine.sampling.every < 100ms) throw InputError("--sample-every: it must be at least 0.1s");
  if (dcgm_exporter && machine.emulated) throw InputError("--dcgm-exporter: emulated GPUs have no exporter");
  machine.sampling.dcgm_exporter = dcgm_exporter;
  machine.health = health_options(*this, machine.emulated);
  machine.allowance = pod_allowance(*this);
  prepare_host(machine);
  return machine;
}

Path state_folder_from(const std::optional<std::string>& flag) {
  if (flag == "") throw InputError("--state: give a folder");
  return std::filesystem::absolute(flag ? Path(*flag) : default_state_folder());
}

void check_advertised_host(const std::string& host) {
  const Result<Endpoint> endpoint = parse_host_and_port(host + ":0");
  const bool has_port = host.find(':') != std::string::npos && !is_ip_address(host);
  if (!endpoint || has_port || is_every_address(host)) {
    throw InputError(fmt::format("--advertise: {} is not one host's name or address", in_quotes(host)));
  }
}

}  // namespace quoin::cli
