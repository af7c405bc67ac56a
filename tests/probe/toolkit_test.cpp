// Holds the probe to NVIDIA's own header and assembler, where `./dev test` could install them.
#include <gmock/gmock.h>

#include <map>
#include <type_traits>

#include "gpu/cuda_abi.hpp"
#include "gpu/probe_kernels.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

#ifdef QUOIN_PTXAS
#include <cuda.h>
#endif

namespace quoin {
namespace {

#ifdef QUOIN_PTXAS

// All that a caller and a library must agree on. Structs are opaque here, and enumerations are ints.
template <typename T>
std::string abi_shape() {
  if constexpr (std::is_pointer_v<T>) {
    return "*" + abi_shape<std::remove_pointer_t<T>>();
  } else if constexpr (std::is_void_v<T> || std::is_class_v<T>) {
    return "opaque";
  } else {
    return (std::is_floating_point_v<T> ? "float" : "int") + std::to_string(sizeof(T));
  }
}

template <typename Returned, typename... Parameters>
std::string abi_signature(Returned (* /*function*/)(Parameters...)) {
  return (abi_shape<Returned>() + ... + (" " + abi_shape<Parameters>()));
}

// The header's macros add the version suffix before the name is quoted.
#define QUOIN_QUOTED(symbol) #symbol
#define QUOIN_OFFICIAL(call) {QUOIN_QUOTED(call), abi_signature(decltype(&(call)){})}

TEST(CudaToolkit, CallsHaveTheHeadersNamesAndSignatures) {
  const std::map<std::string, std::string> official = {QUOIN_OFFICIAL(cuGetErrorName),
                                                       QUOIN_OFFICIAL(cuInit),
                                                       QUOIN_OFFICIAL(cuDeviceGet),
                                                       QUOIN_OFFICIAL(cuDeviceGetAttribute),
                                                       QUOIN_OFFICIAL(cuDevicePrimaryCtxRetain),
                                                       QUOIN_OFFICIAL(cuCtxSetCurrent),
                                                       QUOIN_OFFICIAL(cuModuleLoadData),
                                                       QUOIN_OFFICIAL(cuModuleGetFunction),
                                                       QUOIN_OFFICIAL(cuMemGetInfo),
                                                       QUOIN_OFFICIAL(cuMemAlloc),
                                                       QUOIN_OFFICIAL(cuMemcpyHtoD),
                                                       QUOIN_OFFICIAL(cuMemcpyDtoH),
                                                       QUOIN_OFFICIAL(cuLaunchKernel),
                                                       QUOIN_OFFICIAL(cuEventCreate),
                                                       QUOIN_OFFICIAL(cuEventRecord),
                                                       QUOIN_OFFICIAL(cuEventSynchronize),
                                                       QUOIN_OFFICIAL(cuEventElapsedTime)};
  std::map<std::string, std::string> ours;
  cuda::Calls{}.for_each([&](auto function, const char* name) { ours[name] = abi_signature(function); });
  EXPECT_EQ(ours, official);

  EXPECT_EQ(cuda::kThreadsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  EXPECT_EQ(cuda::kSmCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  EXPECT_EQ(cuda::kThreadsPerSm, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  EXPECT_EQ(cuda::kHasWatchdog, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT);
  EXPECT_EQ(cuda::kIsIntegrated, CU_DEVICE_ATTRIBUTE_INTEGRATED);
  EXPECT_EQ(cuda::kCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_EQ(cuda::kCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

TEST(CudaToolkit, ThePtxAssemblesFromMaxwellToBlackwell) {
  const TempDir folder;
  for (const int number : {50, 52, 60, 61, 70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 120, 121}) {
    const std::string ptx = folder.write("probe.ptx", probe_ptx({number / 10, number % 10}));
    const std::string architecture = "sm_" + std::to_string(number);
    const ProgramResult run = run_program({QUOIN_PTXAS, "--warning-as-error", "--gpu-name", architecture, ptx,
                                           "-o", folder.path("probe.cubin")});
    EXPECT_EQ(run.status, 0) << architecture << ": " << run.err;
  }
}

#else

TEST(CudaToolkit, IsInstalled) {
  GTEST_SKIP() << "needs cuda.h and ptxas, which ./dev test gets with micromamba";
}

#endif

}  // namespace
}  // namespace quoin
