#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>
#include <sstream>

#include "agent/health/kernel_log.hpp"
#include "base/format.hpp"
#include "cli/doctor/attempt.hpp"
#include "cli/doctor/checks.hpp"
#include "core/engine.hpp"
#include "exec/systemd.hpp"
#include "gpu/neighbourhood.hpp"
#include "gpu/sensors.hpp"

namespace quoin::cli::inline doctor {
namespace {

constexpr off_t kKernelLogTail = off_t{8} << 20;

std::string tail_of_kernel_log(const FileDescriptor& log) {
  lseek(log.get(), -kKernelLogTail, SEEK_END);  // A short file and /dev/kmsg refuse, and are read whole.
  std::string text;
  std::array<char, 8192> chunk{};
  while (std::ssize(text) < kKernelLogTail) {
    const ssize_t size = read(log.get(), chunk.data(), chunk.size());
    if (size <= 0) break;
    text.append(chunk.data(), size);
  }
  return text;
}

std::set<std::string> grave_errors_in(const std::string& text, const std::vector<Gpu>& gpus) {
  std::set<std::string> errors;
  KernelLineParser parser;
  const core::Engine engine(Rules{}, DriverTraits{});  // For its default table of Xids.
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::optional<LoggedError> error = parser.parse(line);
    if (!error) continue;
    const std::optional<CheckFinding> finding = finding_in(*error);
    const XidAction action = finding ? finding->action : engine.xid_action(error->code);
    if (action < XidAction::gate_gpu || (error->of_switch && !finding)) continue;
    const auto gpu = std::ranges::find(gpus, std::optional(error->address), &Gpu::pci);
    const PciAddress& at = error->address;
    errors.insert(fmt::format("{}Xid {} on {}", error->of_switch ? "S" : "", error->code,
                              gpu != gpus.end()
                                  ? fmt::format("GPU {}", gpu - gpus.begin())
                                  : fmt::format("{:04x}:{:02x}:{:02x}", at.domain, at.bus, at.device)));
  }
  return errors;
}

}  // namespace

CheckResult check_kernel_log(const std::string& log, const std::vector<Gpu>& gpus) {
  if (log.empty()) return {"kernel log", CheckStatus::skipped, "none is named"};
  const Result<FileDescriptor> file = agent::open_kernel_log(log);
  if (!file) return {"kernel log", CheckStatus::warning, "it cannot be read", file.error()};
  const std::set<std::string> errors = grave_errors_in(tail_of_kernel_log(*file), gpus);
  if (errors.empty()) return {"kernel log", CheckStatus::ok, log + " holds no grave Xid"};
  return {"kernel log", CheckStatus::warning, fmt::format("{} holds {}", log, fmt::join(errors, ", ")),
          "reset the card or reboot, unless that has been done since"};
}

CheckResult check_exporter(const std::string& url, const std::vector<Gpu>& gpus, Duration patience) {
  const auto source = or_input_error(dcgm_exporter_source(url, 1s), "--dcgm-exporter");
  std::vector<CardReading> readings;
  for (Duration waited{}; readings.empty() && waited < patience; waited += 20ms) {
    std::this_thread::sleep_for(20ms);
    readings = source->take_news().readings;
  }
  if (readings.empty()) {
    return {"dcgm-exporter", CheckStatus::warning, fmt::format("no readings came from {}", url),
            "check that it runs, and that the URL serves DCGM_FI_ metrics"};
  }
  const auto ours = std::ranges::count_if(readings, [&](const CardReading& reading) {
    return std::ranges::count(gpus, reading.uuid, &Gpu::uuid) > 0;
  });
  const std::string detail =
      fmt::format("it reads {} of this machine's {}", ours, plural(std::ssize(gpus), "GPU"));
  if (ours == 0 || ours < std::ranges::count(gpus, "", &Gpu::skipped))
    return {"dcgm-exporter", CheckStatus::warning, detail,
            "name this machine's own exporter, and let it see every card"};
  if (std::ranges::none_of(readings,
                           [](const CardReading& reading) { return reading.sm_active.has_value(); })) {
    return {"dcgm-exporter", CheckStatus::ok, detail + ", without SM activity",
            "for SM activity, add DCGM_FI_PROF_SM_ACTIVE to its counters"};
  }
  return {"dcgm-exporter", CheckStatus::ok, detail};
}

CheckResult check_pinning(const std::vector<Gpu>& gpus, Duration patience) {
  const auto found =
      TimedTask<std::vector<Neighbourhood>>(patience, [gpus] { return find_neighbourhoods(gpus); }).await();
  if (!found) return {"hwloc", CheckStatus::warning, "it did not answer", "run with --no-pinning"};
  const auto placed =
      std::ranges::count_if(*found, [](const Neighbourhood& near) { return !near.cpus.empty(); });
  if (placed == 0)
    return {"hwloc", CheckStatus::unsupported,
            "no core is known to be nearer a GPU than another, so no pod is pinned"};
  return {"hwloc", CheckStatus::ok, fmt::format("pods are pinned next to {}", plural(placed, "GPU"))};
}

CheckResult check_shared_memory(Duration patience) {
  if (!TimedTask<bool>(patience, logout_removes_shared_memory).await().value_or(false))
    return {"shared memory", CheckStatus::ok, "a logout leaves it alone"};
  return {"shared memory", CheckStatus::warning,
          "a user's logout deletes the shared memory of their jobs, which NCCL and DataLoader need",
          "set RemoveIPC=no in /etc/systemd/logind.conf, and restart systemd-logind"};
}

CheckResult check_unified_memory() {
  if (read_file("/proc/devices").value_or("").find(" nvidia-uvm\n") != std::string::npos)
    return {"nvidia-uvm", CheckStatus::ok, "it is loaded"};
  return {"nvidia-uvm", CheckStatus::warning,
          "nvidia-uvm is not loaded, and CUDA in a scope cannot start without it",
          "run `nvidia-modprobe -u -c=0` at boot"};
}

CheckResult check_scopes(const std::vector<Gpu>& gpus, Duration patience) {
  if (!pods_get_scopes()) {
    return {"systemd scopes", CheckStatus::skipped,
            "only root under systemd confines pods; these can open any GPU"};
  }
  const ScopeSpec scope{.unit = fmt::format("quoin-doctor-{}.scope", getpid()),
                        .description = "Quoin's trial of a scope",
                        .devices = devices_for_gpus({}),
                        .stop_timeout = patience};
  const Result<void> entered = TimedTask<Result<void>>(patience, [scope] { return enter_scope(scope); })
                                   .await()
                                   .value_or(failure("systemd did not answer"));
  if (!entered) {
    return {"systemd scopes", CheckStatus::fault, "no pod could start: " + entered.error(),
            "install and start D-Bus, or set QUOIN_CONFINE=none to run pods unconfined"};
  }

  const auto is_kept_out = [](const Gpu& gpu) {
    return gpu.minor_number && is_denied(card_file(*gpu.minor_number));
  };
  if (gpus.empty() ? is_denied("/dev/kmsg") : std::ranges::any_of(gpus, is_kept_out))
    return {"systemd scopes", CheckStatus::ok, "pods are confined to their own GPUs"};
  return {"systemd scopes", CheckStatus::warning,
          "scopes start, but filter no devices, so a pod can open any GPU",
          "the filter needs BPF, which an unprivileged container lacks, and a device file for each GPU"};
}

}  // namespace quoin::cli::inline doctor
