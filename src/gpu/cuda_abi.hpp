#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

// The part of the CUDA driver's binary interface that Quoin uses, declared here so that no toolkit is needed.
namespace quoin::inline gpu::cuda {

using Status = int;
constexpr Status kSuccess = 0;

using Address = std::uint64_t;  // In the card's memory.
using Context = struct OpaqueContext*;
using Module = struct OpaqueModule*;
using Kernel = struct OpaqueKernel*;
using Stream = struct OpaqueStream*;
using Marker = struct OpaqueMarker*;  // CUDA's "event": a point in a stream, timed by the card.

constexpr int kThreadsPerBlock = 1;
constexpr int kSmCount = 16;
constexpr int kHasWatchdog = 17;
constexpr int kIsIntegrated = 18;
constexpr int kThreadsPerSm = 39;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

// The compute capability, which says what instructions a card has.
struct Capability {
  int major_version = 0;
  int minor_version = 0;

  constexpr auto operator<=>(const Capability&) const = default;
};

constexpr Capability kVolta{7, 0};
constexpr Capability kTuring{7, 5};
constexpr Capability kAmpere{8, 0};

struct Calls {
  Status (*error_name)(Status, const char**);
  Status (*init)(unsigned);
  Status (*get_device)(int*, int);
  Status (*get_attribute)(int*, int, int);
  Status (*retain_context)(Context*, int);
  Status (*set_context)(Context);
  Status (*load_module)(Module*, const void*);
  Status (*get_kernel)(Kernel*, Module, const char*);
  Status (*get_memory)(std::size_t*, std::size_t*);
  Status (*allocate)(Address*, std::size_t);
  Status (*copy_to_card)(Address, const void*, std::size_t);
  Status (*copy_to_host)(void*, Address, std::size_t);
  Status (*launch)(Kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream,
                   void**, void**);
  Status (*create_marker)(Marker*, unsigned);
  Status (*record_marker)(Marker, Stream);
  Status (*await_marker)(Marker);
  Status (*milliseconds_between)(float*, Marker, Marker);

  // Names are spelled with their version suffix: the bare name is an older call, with 32-bit addresses.
  template <typename Visit>
  void for_each(const Visit& visit) {
    visit(error_name, "cuGetErrorName");
    visit(init, "cuInit");
    visit(get_device, "cuDeviceGet");
    visit(get_attribute, "cuDeviceGetAttribute");
    visit(retain_context, "cuDevicePrimaryCtxRetain");
    visit(set_context, "cuCtxSetCurrent");
    visit(load_module, "cuModuleLoadData");
    visit(get_kernel, "cuModuleGetFunction");
    visit(get_memory, "cuMemGetInfo_v2");
    visit(allocate, "cuMemAlloc_v2");
    visit(copy_to_card, "cuMemcpyHtoD_v2");
    visit(copy_to_host, "cuMemcpyDtoH_v2");
    visit(launch, "cuLaunchKernel");
    visit(create_marker, "cuEventCreate");
    visit(record_marker, "cuEventRecord");
    visit(await_marker, "cuEventSynchronize");
    visit(milliseconds_between, "cuEventElapsedTime");  // Only recent drivers have its _v2, which is alike.
  }
};

}  // namespace quoin::inline gpu::cuda
