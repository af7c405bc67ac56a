#include "gpu/nvml_abi.hpp"

#include <gtest/gtest.h>

#include <cstddef>
#include <type_traits>

#include "support/files.hpp"

#if __has_include(<nvml.h>)
#include <nvml.h>
#define QUOIN_HAS_NVML_HEADER
#endif

namespace quoin::nvml {
namespace {

TEST(NvmlAbi, EverySymbolIsOneThatARealDriverExports) {
  REQUIRE_OUTSIDE_DATA(path, "gpu-captures/nvml/exported-symbols-590.txt");
  const std::string exported = "\n" + contents_of(path) + "\n";
#define EXPECT_EXPORTED(symbol, ...) \
  EXPECT_NE(exported.find("\n" #symbol "\n"), std::string::npos) << #symbol;
  QUOIN_NVML_CALLS(EXPECT_EXPORTED)
  EXPECT_EXPORTED(nvmlInit_v2, void)
  EXPECT_EXPORTED(nvmlDeviceGetRunningProcessDetailList, void)
  EXPECT_EXPORTED(nvmlShutdown, void)
  EXPECT_EXPORTED(nvmlErrorString, Status)
}

#ifndef QUOIN_HAS_NVML_HEADER

TEST(NvmlAbi, MatchesNvidiasHeader) {
  GTEST_SKIP() << "needs nvml.h, which ./dev test installs with micromamba";
}

#else
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

// NVIDIA's name for each of our types.
template <typename Ours>
struct Theirs : std::type_identity<Ours> {};
template <typename Ours>
struct Theirs<Ours*> : std::type_identity<typename Theirs<Ours>::type*> {};
#define CALLED(ours, theirs) \
  template <>                \
  struct Theirs<ours> : std::type_identity<theirs> {}
CALLED(std::uint64_t, unsigned long long);
CALLED(Device, nvmlDevice_t);
CALLED(EventSet, nvmlEventSet_t);
CALLED(GpmSample, nvmlGpmSample_t);
CALLED(PciInfo, nvmlPciInfo_t);
CALLED(MemoryInfo, nvmlMemory_t);
CALLED(MemoryInfo2, nvmlMemory_v2_t);
CALLED(Utilization, nvmlUtilization_t);
CALLED(ProcessInfo, nvmlProcessInfo_t);
CALLED(ProcessSample, nvmlProcessUtilizationSample_t);
CALLED(FabricInfo, nvmlGpuFabricInfo_t);
CALLED(EventData, nvmlEventData_t);
CALLED(GpmSupport, nvmlGpmSupport_t);
CALLED(GpmMetric, nvmlGpmMetric_t);
CALLED(GpmQuery, nvmlGpmMetricsGet_t);

// We pass an int for each of NVIDIA's enumerations.
template <typename Ours, typename Declared>
constexpr bool passes_for() {
  using Value = std::remove_pointer_t<Declared>;
  if constexpr (std::is_enum_v<Value>) {
    return sizeof(Value) == sizeof(int) &&
           std::is_same_v<Ours, std::conditional_t<std::is_pointer_v<Declared>, int*, int>>;
  } else {
    return std::is_same_v<typename Theirs<Ours>::type, Declared>;
  }
}

template <typename Ours, typename Declared>
constexpr bool kSameCall = false;
template <typename... Ours, typename... Declared>
// NOLINTNEXTLINE(misc-redundant-expression): a call may have two parameters of one type.
constexpr bool kSameCall<Status(Ours...), nvmlReturn_t(Declared...)> = (passes_for<Ours, Declared>() && ...);

TEST(NvmlAbi, SignaturesMatchNvidiasHeader) {
#define EXPECT_SIGNATURE(symbol, ...) \
  EXPECT_TRUE((kSameCall<Status(__VA_ARGS__), decltype(symbol)>)) << #symbol;
  QUOIN_NVML_CALLS(EXPECT_SIGNATURE)
  EXPECT_FALSE((kSameCall<Status(Device, MemoryInfo*), decltype(nvmlDeviceGetMemoryInfo_v2)>));
}

template <typename... Ours>
constexpr bool kSameSizes = ((sizeof(Ours) == sizeof(typename Theirs<Ours>::type)) && ...);

#define SAME_FIELD(ours, field, their_field)                                          \
  static_assert(offsetof(ours, field) == offsetof(Theirs<ours>::type, their_field) && \
                sizeof(ours::field) == sizeof(Theirs<ours>::type::their_field))
SAME_FIELD(PciInfo, domain, domain);
SAME_FIELD(PciInfo, bus, bus);
SAME_FIELD(PciInfo, device, device);
SAME_FIELD(PciInfo, bus_id, busId);
SAME_FIELD(FabricInfo, status, status);
SAME_FIELD(FabricInfo, state, state);
SAME_FIELD(MemoryInfo, total, total);
SAME_FIELD(MemoryInfo, used, used);
SAME_FIELD(MemoryInfo2, version, version);
SAME_FIELD(MemoryInfo2, used, used);
SAME_FIELD(Utilization, gpu, gpu);
SAME_FIELD(ProcessInfo, pid, pid);
SAME_FIELD(ProcessInfo, memory, usedGpuMemory);
SAME_FIELD(ProcessSample, pid, pid);
SAME_FIELD(ProcessSample, microseconds, timeStamp);
SAME_FIELD(ProcessSample, sm, smUtil);
SAME_FIELD(ProcessSample, encoder, encUtil);
SAME_FIELD(ProcessSample, decoder, decUtil);
SAME_FIELD(EventData, type, eventType);
SAME_FIELD(EventData, data, eventData);
SAME_FIELD(GpmSupport, version, version);
SAME_FIELD(GpmSupport, supported, isSupportedDevice);
SAME_FIELD(GpmMetric, id, metricId);
SAME_FIELD(GpmMetric, status, nvmlReturn);
SAME_FIELD(GpmMetric, value, value);
SAME_FIELD(GpmQuery, version, version);
SAME_FIELD(GpmQuery, count, numMetrics);
SAME_FIELD(GpmQuery, earlier, sample1);  // NOLINT(bugprone-sizeof-expression): these are handles.
SAME_FIELD(GpmQuery, later, sample2);    // NOLINT(bugprone-sizeof-expression)

TEST(NvmlAbi, StructsMatchNvidiasHeader) {
  EXPECT_TRUE((kSameSizes<PciInfo, MemoryInfo, MemoryInfo2, Utilization, ProcessInfo, ProcessSample,
                          FabricInfo, EventData, GpmSupport, GpmMetric>));
  EXPECT_EQ(offsetof(GpmQuery, metrics), offsetof(nvmlGpmMetricsGet_t, metrics));
  EXPECT_GE(sizeof(GpmQuery), sizeof(nvmlGpmMetricsGet_t));
}

TEST(NvmlAbi, ConstantsMatchNvidiasHeader) {
  EXPECT_EQ(kSuccess, NVML_SUCCESS);
  EXPECT_EQ(kNotSupported, NVML_ERROR_NOT_SUPPORTED);
  EXPECT_EQ(kNoPermission, NVML_ERROR_NO_PERMISSION);
  EXPECT_EQ(kNotFound, NVML_ERROR_NOT_FOUND);
  EXPECT_EQ(kInsufficientSize, NVML_ERROR_INSUFFICIENT_SIZE);
  EXPECT_EQ(kInsufficientPower, NVML_ERROR_INSUFFICIENT_POWER);
  EXPECT_EQ(kIrqIssue, NVML_ERROR_IRQ_ISSUE);
  EXPECT_EQ(kFunctionNotFound, NVML_ERROR_FUNCTION_NOT_FOUND);
  EXPECT_EQ(kCorruptedInforom, NVML_ERROR_CORRUPTED_INFOROM);
  EXPECT_EQ(kGpuIsLost, NVML_ERROR_GPU_IS_LOST);
  EXPECT_EQ(kResetRequired, NVML_ERROR_RESET_REQUIRED);
  EXPECT_EQ(kTextSize, NVML_DEVICE_UUID_V2_BUFFER_SIZE);
  EXPECT_EQ(kTextSize, NVML_DEVICE_NAME_V2_BUFFER_SIZE);
  EXPECT_EQ(5 * kTopologyLevelStep, NVML_TOPOLOGY_SYSTEM);
  EXPECT_EQ(kP2pOverNvlink, NVML_P2P_CAPS_INDEX_NVLINK);
  EXPECT_EQ(kP2pWorks, NVML_P2P_STATUS_OK);
  EXPECT_EQ(kMigEnabled, NVML_DEVICE_MIG_ENABLE);
  EXPECT_EQ(kSmClock, NVML_CLOCK_SM);
  EXPECT_EQ(kDieTemperature, NVML_TEMPERATURE_GPU);
  EXPECT_EQ(kUncorrectedErrors, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
  EXPECT_EQ(kSinceDriverLoad, NVML_VOLATILE_ECC);
  EXPECT_EQ(kXidEvent, nvmlEventTypeXidCriticalError);
  EXPECT_EQ(kUnknownAmount, static_cast<std::uint64_t>(NVML_VALUE_NOT_AVAILABLE));
  EXPECT_EQ(kFabricNotSupported, NVML_GPU_FABRIC_STATE_NOT_SUPPORTED);
  EXPECT_EQ(kFabricCompleted, NVML_GPU_FABRIC_STATE_COMPLETED);
  EXPECT_EQ(kGpmSmActive, NVML_GPM_METRIC_SM_UTIL);
  EXPECT_EQ(kGpmTensorActive, NVML_GPM_METRIC_ANY_TENSOR_UTIL);
  EXPECT_EQ(kGpmDramActive, NVML_GPM_METRIC_DRAM_BW_UTIL);
  EXPECT_EQ(MemoryInfo2().version, nvmlMemory_v2);
  EXPECT_EQ(GpmSupport().version, NVML_GPM_SUPPORT_VERSION);
  EXPECT_EQ(GpmQuery().version, NVML_GPM_METRICS_GET_VERSION);
}

#endif

}  // namespace
}  // namespace quoin::nvml
