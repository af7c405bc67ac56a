#include "gpu/nvml_card.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "gpu/nvml_processes.hpp"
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
    default:
      return nullptr;
  }
}

std::optional<double> share_in(const nvml::GpmMetric& metric) {
  if (metric.status != nvml::kSuccess || !std::isfinite(metric.value)) return std::nullopt;
  return std::clamp(metric.value / 100, 0.0, 1.0);
}

std::optional<Bytes> memory_held_by(const std::optional<std::vector<GpuProcess>>& processes) {
  if (!processes) return std::nullopt;
  Bytes sum;
  for (const GpuProcess& process : *processes) {
    if (!process.memory) return std::nullopt;
    sum += *process.memory;
  }
  return sum;
}

}  // namespace

NvmlCard::NvmlCard(std::shared_ptr<const nvml::Library> library, Gpu gpu, Duration every)
    : library_(std::move(library)), gpu_(std::move(gpu)), every_(every), reading_{.uuid = gpu_.uuid} {}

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
    const bool reads_all = polls_++ % kPollsPerWearReading == 0 || !news.xids.empty();
    if (reads_all) read_wear();
    if (reads_all || !reading_.condition.fabric_trouble.empty()) read_fabric();
    reading_.processes = processes_on_card(*library_, device_, std::max(every_, kShortestProcessSpan),
                                           reading_.utilization == 0.0);
    read_memory();
  }
  news.readings.push_back(reading_);
  return news;
}

bool NvmlCard::answers(nvml::Status status) {
  if (const char* fault = fault_shown_by(status)) reading_.condition.fault = fault;
  if (status == nvml::kCorruptedInforom) reading_.condition.inforom_corrupted = true;
  return status == nvml::kSuccess;
}

// A look-up by UUID would fail for any lost card of the machine. This one tells of no other card's loss, but
// its other errors may be another's.
bool NvmlCard::attach() {
  nvml::Device device = nullptr;
  const nvml::Status found = library_->nvmlDeviceGetHandleByPciBusId_v2(gpu_.bus_id.c_str(), &device);
  if (found == nvml::kGpuIsLost) reading_.condition.fault = fault_shown_by(found);
  if (found != nvml::kSuccess) return false;
  device_ = device;
  sends_xids_ = library_->nvmlEventSetCreate(&events_) == nvml::kSuccess &&
                answers(library_->nvmlDeviceRegisterEvents(device_, nvml::kXidEvent, events_));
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

void NvmlCard::read_memory() {
  reading_.memory_used.reset();
  if (gpu_.integrated || gpu_.numa_node) {
    reading_.memory_used = memory_held_by(reading_.processes);  // The driver would count the page cache too.
  } else if (nvml::MemoryInfo2 memory; answers(library_->nvmlDeviceGetMemoryInfo_v2(device_, &memory))) {
    reading_.memory_used = Bytes(static_cast<std::int64_t>(memory.used));
  } else if (nvml::MemoryInfo older{}; answers(library_->nvmlDeviceGetMemoryInfo(device_, &older))) {
    reading_.memory_used = Bytes(static_cast<std::int64_t>(older.used));  // With the driver's own reserve.
  }
}

void NvmlCard::read_fabric() {
  std::string& trouble = reading_.condition.fabric_trouble;
  trouble.clear();
  nvml::FabricInfo fabric{};
  if (!answers(library_->nvmlDeviceGetGpuFabricInfo(device_, &fabric)) ||
      fabric.state == nvml::kFabricNotSupported)
    return;
  if (fabric.state != nvml::kFabricCompleted) {
    trouble = "it waits for Fabric Manager";
  } else if (fabric.status != nvml::kSuccess) {
    trouble = "Fabric Manager could not register it: " + library_->words_for(fabric.status);
  }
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
        [card = std::make_shared<NvmlCard>(*library, gpu, every)](Time now) { return card->poll(now); },
        every);
  }
  return source;
}

}  // namespace quoin::inline gpu
