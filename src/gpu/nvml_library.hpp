#pragma once

#include <memory>
#include <string>

#include "base/error.hpp"
#include "gpu/nvml_abi.hpp"

namespace quoin::inline gpu::nvml {

// A function that an older driver may lack. Calling it then fails as any unsupported call does.
template <typename... Parameters>
struct Function {
  void* address = nullptr;

  Status operator()(Parameters... arguments) const {
    if (address == nullptr) return kFunctionNotFound;
    return reinterpret_cast<Status (*)(Parameters...)>(address)(arguments...);
  }
};

// NVML, started for as long as this lives. Any thread may call it.
class Library {
 public:
  static Result<std::shared_ptr<const Library>> open(const std::string& file);
  Library() = default;
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() { shutdown_(); }

  [[nodiscard]] std::string words_for(Status status) const;
  [[nodiscard]] bool writes_wide_process_info() const { return writes_wide_process_info_; }

#define QUOIN_NVML_DECLARE(symbol, ...) Function<__VA_ARGS__> symbol;
  QUOIN_NVML_CALLS(QUOIN_NVML_DECLARE)
#undef QUOIN_NVML_DECLARE

 private:
  Function<> shutdown_;
  const char* (*error_string_)(Status) = nullptr;
  bool writes_wide_process_info_ = false;
};

}  // namespace quoin::inline gpu::nvml
