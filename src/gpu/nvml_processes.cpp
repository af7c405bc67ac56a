#include "gpu/nvml_processes.hpp"

#include <algorithm>

namespace quoin::inline gpu {
namespace {

using ProcessList = nvml::Function<nvml::Device, unsigned*, nvml::ProcessInfo*>;

// The list can grow between learning its size and asking again.
template <typename Record>
nvml::Status fetch_records(std::vector<Record>& records, const auto& fetch) {
  constexpr int kTries = 3;
  constexpr unsigned kSpare = 64;
  nvml::Status status = nvml::kInsufficientSize;
  unsigned count = 0;
  for (int tries = 0; tries < kTries && status == nvml::kInsufficientSize; ++tries) {
    count = 2 * count + kSpare;
    records.assign(count, {});
    status = fetch(&count, records.data());
  }
  records.resize(status == nvml::kSuccess ? count : 0);
  return status;
}

template <typename Record>
bool add_processes(const ProcessList& list, nvml::Device device, bool graphics,
                   std::vector<GpuProcess>& processes) {
  std::vector<Record> records;
  const nvml::Status status =
      fetch_records(records, [&](unsigned* count, Record* into) { return list(device, count, into); });
  for (const nvml::ProcessInfo& record : records) {
    GpuProcess process{.pid = static_cast<pid_t>(record.pid), .graphics = graphics};
    if (record.memory != nvml::kUnknownAmount)
      process.memory = Bytes(static_cast<std::int64_t>(record.memory));
    // One that computes and draws is on two lists.
    if (std::ranges::count(processes, process.pid, &GpuProcess::pid) == 0) processes.push_back(process);
  }
  return status == nvml::kSuccess;
}

unsigned busiest_engine(const nvml::ProcessSample& sample) {
  return std::max({sample.sm, sample.encoder, sample.decoder});
}

void add_use_by_process(const nvml::Library& library, nvml::Device device, Duration span, bool card_is_idle,
                        std::vector<GpuProcess>& processes) {
  // The driver stamps its samples by the wall clock, steps and all.
  const std::uint64_t start = (std::chrono::system_clock::now().time_since_epoch() - span) / 1us;
  std::vector<nvml::ProcessSample> samples;
  const nvml::Status status = fetch_records(samples, [&](unsigned* count, nvml::ProcessSample* into) {
    return library.nvmlDeviceGetProcessUtilization(device, into, count, start);
  });
  if (status != nvml::kSuccess && status != nvml::kNotFound) return;
  // Some drivers count records that they never wrote, or fill them with junk.
  std::erase_if(samples, [&](const auto& sample) { return sample.pid == 0 || sample.microseconds < start; });
  if (std::ranges::any_of(samples, [](const auto& sample) { return busiest_engine(sample) > 100; })) return;
  // Only processes that worked have samples. None at all on a busy card tells nothing.
  if (samples.empty() && !card_is_idle) return;
  for (GpuProcess& process : processes) {
    unsigned peak = 0;
    for (const nvml::ProcessSample& sample : samples) {
      if (static_cast<pid_t>(sample.pid) == process.pid) peak = std::max(peak, busiest_engine(sample));
    }
    process.utilization = peak / 100.0;
  }
}

}  // namespace

std::optional<std::vector<GpuProcess>> processes_on_card(const nvml::Library& library, nvml::Device device,
                                                         Duration span, bool card_is_idle) {
  const auto add = library.writes_wide_process_info() ? add_processes<nvml::WideProcessInfo>
                                                      : add_processes<nvml::ProcessInfo>;
  std::vector<GpuProcess> processes;
  if (!add(library.nvmlDeviceGetComputeRunningProcesses_v3, device, false, processes)) return std::nullopt;
  add(library.nvmlDeviceGetMPSComputeRunningProcesses_v3, device, false, processes);
  add(library.nvmlDeviceGetGraphicsRunningProcesses_v3, device, true, processes);
  if (!processes.empty()) add_use_by_process(library, device, span, card_is_idle, processes);
  return processes;
}

}  // namespace quoin::inline gpu
