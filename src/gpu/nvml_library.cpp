#include "gpu/nvml_library.hpp"

#include <dlfcn.h>

namespace quoin::inline gpu::nvml {

Result<std::shared_ptr<const Library>> Library::open(const std::string& file) {
  // Never closed: the driver may leave threads running in it.
  void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return failure("{}", dlerror());
  for (const char* needed : {"nvmlInit_v2", "nvmlErrorString", "nvmlDeviceGetPciInfo_v3"}) {
    if (dlsym(handle, needed) == nullptr) return failure("{} is too old: it lacks {}", file, needed);
  }
  auto library = std::make_shared<Library>();
  library->error_string_ = reinterpret_cast<const char* (*)(Status)>(dlsym(handle, "nvmlErrorString"));
#define QUOIN_NVML_BIND(symbol, ...) library->symbol.address = dlsym(handle, #symbol);
  QUOIN_NVML_CALLS(QUOIN_NVML_BIND)
#undef QUOIN_NVML_BIND
  // The record grew when the first of these calls was added, and shrank again with the second.
  library->writes_wide_process_info_ = dlsym(handle, "nvmlDeviceGetConfComputeMemSizeInfo") != nullptr &&
                                       dlsym(handle, "nvmlDeviceGetRunningProcessDetailList") == nullptr;
  if (const Status status = Function<>{dlsym(handle, "nvmlInit_v2")}(); status != kSuccess) {
    return failure("NVML did not start: {}", library->words_for(status));
  }
  library->shutdown_.address = dlsym(handle, "nvmlShutdown");
  return library;
}

std::string Library::words_for(Status status) const { return error_string_(status); }

}  // namespace quoin::inline gpu::nvml
