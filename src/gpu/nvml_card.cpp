#include "gpu/nvml_card.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "gpu/polled_source.hpp"
#include "gpu/sensors.hpp"

namespace quoin::inline gpu {
namespace {

constexpr int kPollsPerWearReading = 10;
constexpr int kMostXidsPerPoll = 256;
constexpr Duration kShortestGpmSpan = 150ms;   // NVML wants over 100 ms between two samples.
constexpr Duration kShortestProcessSpan = 2s;  // The driver may sample as rarely as once a second.

const char* fault_shown_by(nvml::Status status) {
  switch (status) {
    case nvml::kGpuIsLost:
      return "it has fallen off the bus";
    case nvml::kResetRequired:
      return "it needs a reset";
    case nvml::kInsufficientPower:
      return "its power cables are not attached properly";
    case nvml::kIrqIssue:
      return "its interrupts do not reach the kernel";
    case nvml::kCorruptedInforom:
      return "its InfoROM is corrupted";
    default:
      return nullptr;
  }
}

std::optional<double> share_in(const nvml::GpmMetric& metric) {
  if (metric.status != nvml::kSuccess || !std::isfinite(metric.value)) return std::nullopt;
  return std::clamp(metric.value / 100, 0.0, 1.0);
}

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

void add_use_by_process(const nvml::Library& library, nvml::Device device, Time since, bool card_is_idle,
                        std::vector<GpuProcess>& processes) {
  const std::chrono::microseconds start = since.time_since_epoch();
  std::vector<nvml::ProcessSample> samples;
  const nvml::Status status = fetch_records(samples, [&](unsigned* count, nvml::ProcessSample* into) {
    return library.nvmlDeviceGetProcessUtilization(device, into, count, start.count());
  });
  if (status != nvml::kSuccess && status != nvml::kNotFound) return;
  // Only processes that worked have samples. None at all on a busy card tells nothing.
  if (samples.empty() && !card_is_idle) return;
  for (GpuProcess& process : processes) {
    unsigned peak = 0;
    for (const nvml::ProcessSample& sample : samples) {
      if (static_cast<pid_t>(sample.pid) != process.pid) continue;
      peak = std::max({peak, sample.sm, sample.encoder, sample.decoder});
    }
    process.utilization = peak / 100.0;
  }
}

// Who holds the card, each with its peak use since then. Unset if the driver will not tell.
std::optional<std::vector<GpuProcess>> processes_on_card(const nvml::Library& library, nvml::Device device,
                                                         Time since, bool card_is_idle) {
  std::vector<GpuProcess> processes;
  const auto add = [&](const auto& list, bool graphics) {
    std::vector<nvml::ProcessInfo> records;
    const nvml::Status status = fetch_records(
        records, [&](unsigned* count, nvml::ProcessInfo* into) { return list(device, count, into); });
    for (const nvml::ProcessInfo& record : records) {
      GpuProcess process{.pid = static_cast<pid_t>(record.pid), .graphics = graphics};
      if (record.memory != nvml::kUnknownAmount)
        process.memory = Bytes(static_cast<std::int64_t>(record.memory));
      // One that computes and draws is on two lists.
      if (std::ranges::count(processes, process.pid, &GpuProcess::pid) == 0) processes.push_back(process);
    }
    return status == nvml::kSuccess;
  };
  if (!add(library.nvmlDeviceGetComputeRunningProcesses_v3, false)) return std::nullopt;
  add(library.nvmlDeviceGetMPSComputeRunningProcesses_v3, false);
  add(library.nvmlDeviceGetGraphicsRunningProcesses_v3, true);
  if (!processes.empty()) add_use_by_process(library, device, since, card_is_idle, processes);
  return processes;
}

}  // namespace

NvmlCard::NvmlCard(std::shared_ptr<const nvml::Library> library, std::string uuid, Duration every)
    : library_(std::move(library)), every_(every), reading_{.uuid = std::move(uuid)} {}

NvmlCard::~NvmlCard() {
  if (events_ != nullptr) library_->nvmlEventSetFree(events_);
  if (!gpm_) return;
  for (const nvml::GpmSample sample : {gpm_->earlier, gpm_->later}) {
    if (sample != nullptr) library_->nvmlGpmSampleFree(sample);
  }
}

SensorNews NvmlCard::poll(Time now) {
  SensorNews news;
  reading_.collected = now;
  if (!reading_.condition.fault.empty()) polls_ = 0;  // Any of the calls may have shown it.
  reading_.condition.fault.clear();
  if (device_ != nullptr || attach()) {
    news.xids = take_xids();
    read_load();
    read_activity();
    if (polls_++ % kPollsPerWearReading == 0 || !news.xids.empty()) read_wear();
    reading_.processes = processes_on_card(*library_, device_, now - std::max(every_, kShortestProcessSpan),
                                           reading_.utilization == 0.0);
  }
  news.readings.push_back(reading_);
  return news;
}

bool NvmlCard::answers(nvml::Status status) {
  if (const char* fault = fault_shown_by(status)) reading_.condition.fault = fault;
  return status == nvml::kSuccess;
}

bool NvmlCard::attach() {
  nvml::Device device = nullptr;
  if (!answers(library_->nvmlDeviceGetHandleByUUID(reading_.uuid.c_str(), &device))) return false;
  device_ = device;
  if (answers(library_->nvmlEventSetCreate(&events_))) {
    answers(library_->nvmlDeviceRegisterEvents(device_, nvml::kXidEvent, events_));
  }
  nvml::GpmSupport support;
  if (answers(library_->nvmlGpmQueryDeviceSupport(device_, &support)) && support.supported != 0) {
    gpm_ = std::make_unique<nvml::GpmQuery>(nvml::GpmQuery{
        .count = 3,
        .metrics = {
            {{.id = nvml::kGpmSmActive}, {.id = nvml::kGpmTensorActive}, {.id = nvml::kGpmDramActive}}}});
    library_->nvmlGpmSampleAlloc(&gpm_->earlier);
    library_->nvmlGpmSampleAlloc(&gpm_->later);
  }
  return true;
}

std::vector<CardXid> NvmlCard::take_xids() {
  std::vector<CardXid> xids;
  for (int taken = 0; events_ != nullptr && taken < kMostXidsPerPoll; ++taken) {
    nvml::EventData event{};
    // A failure here may be about another card, so it convicts none.
    if (library_->nvmlEventSetWait_v2(events_, &event, 0) != nvml::kSuccess) break;
    if (event.type == nvml::kXidEvent) xids.push_back({reading_.uuid, static_cast<int>(event.data)});
  }
  return xids;
}

void NvmlCard::read_load() {
  const nvml::Library& library = *library_;
  const auto known = [this](nvml::Status status, const auto& value) {
    return answers(status) ? std::optional(value) : std::nullopt;
  };
  nvml::Utilization rates{};
  reading_.utilization.reset();
  if (answers(library.nvmlDeviceGetUtilizationRates(device_, &rates)))
    reading_.utilization = rates.gpu / 100.0;

  // The older call counts the driver's own reserve as used.
  reading_.memory_used.reset();
  if (nvml::MemoryInfo2 memory; answers(library.nvmlDeviceGetMemoryInfo_v2(device_, &memory))) {
    reading_.memory_used = Bytes(static_cast<std::int64_t>(memory.used));
  } else if (nvml::MemoryInfo older{}; answers(library.nvmlDeviceGetMemoryInfo(device_, &older))) {
    reading_.memory_used = Bytes(static_cast<std::int64_t>(older.used));
  }

  unsigned milliwatts = 0;
  reading_.watts.reset();
  if (answers(library.nvmlDeviceGetPowerUsage(device_, &milliwatts))) reading_.watts = milliwatts / 1000.0;

  std::uint64_t energy = 0;
  reading_.energy_millijoules = known(library.nvmlDeviceGetTotalEnergyConsumption(device_, &energy), energy);
  unsigned clock = 0;
  reading_.sm_megahertz = known(library.nvmlDeviceGetClockInfo(device_, nvml::kSmClock, &clock), clock);
  std::uint64_t reasons = 0;
  const auto& get_reasons = library.nvmlDeviceGetCurrentClocksEventReasons.address != nullptr
                                ? library.nvmlDeviceGetCurrentClocksEventReasons
                                : library.nvmlDeviceGetCurrentClocksThrottleReasons;
  reading_.condition.throttle_reasons = known(get_reasons(device_, &reasons), reasons);
}

void NvmlCard::read_activity() {
  if (!gpm_ || gpm_->earlier == nullptr || gpm_->later == nullptr) return;
  if (gpm_sampled_ && std::chrono::abs(reading_.collected - *gpm_sampled_) < kShortestGpmSpan) return;
  reading_.sm_active = reading_.tensor_active = reading_.dram_active = std::nullopt;
  if (!answers(library_->nvmlGpmSampleGet(device_, gpm_->later))) {
    gpm_sampled_.reset();
    return;
  }
  if (gpm_sampled_ && answers(library_->nvmlGpmMetricsGet(gpm_.get()))) {
    reading_.sm_active = share_in(gpm_->metrics[0]);
    reading_.tensor_active = share_in(gpm_->metrics[1]);
    reading_.dram_active = share_in(gpm_->metrics[2]);
  }
  std::swap(gpm_->earlier, gpm_->later);
  gpm_sampled_ = reading_.collected;
}

void NvmlCard::read_wear() {
  GpuCondition& condition = reading_.condition;
  reading_.celsius.reset();
  condition.uncorrected_ecc_errors.reset();
  condition.remap_pending = condition.remap_failed = std::nullopt;
  if (unsigned celsius = 0;
      answers(library_->nvmlDeviceGetTemperature(device_, nvml::kDieTemperature, &celsius))) {
    reading_.celsius = celsius;
  }
  if (std::uint64_t errors = 0; answers(library_->nvmlDeviceGetTotalEccErrors(
          device_, nvml::kUncorrectedErrors, nvml::kSinceDriverLoad, &errors))) {
    condition.uncorrected_ecc_errors = errors;
  }
  unsigned corrected = 0;
  unsigned uncorrected = 0;
  unsigned pending = 0;
  unsigned failed = 0;
  if (answers(library_->nvmlDeviceGetRemappedRows(device_, &corrected, &uncorrected, &pending, &failed))) {
    condition.remap_pending = pending != 0;
    condition.remap_failed = failed != 0;
  } else if (int retiring = 0;
             answers(library_->nvmlDeviceGetRetiredPagesPendingStatus(device_, &retiring))) {
    condition.remap_pending = retiring != 0;  // Cards before Ampere retire pages instead.
  }
}

Result<std::unique_ptr<SensorSource>> nvml_source(const std::vector<Gpu>& gpus, Duration every) {
  const auto library = nvml::Library::open(nvml::kLibraryFile);
  if (!library) return tl::unexpected(library.error());
  auto source = std::make_unique<PolledSource>();
  for (const Gpu& gpu : gpus) {
    if (!gpu.skipped.empty()) continue;
    source->repeat(
        [card = std::make_shared<NvmlCard>(*library, gpu.uuid, every)](Time now) { return card->poll(now); },
        every);
  }
  return source;
}

}  // namespace quoin::inline gpu
