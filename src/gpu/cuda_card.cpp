#include "gpu/cuda_card.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

namespace quoin::inline gpu {

CudaCard::CudaCard(const std::string& uuid) {
  // The driver finds the card by its UUID, and never touches the others, which may be busy or sick.
  setenv("CUDA_VISIBLE_DEVICES", uuid.c_str(), 1);
  setenv("CUDA_CACHE_DISABLE", "1", 1);  // Or it would write in the home folder.
  load_driver();
  check(calls_.init(0), "start on that card");
  check(calls_.get_device(&device_, 0), "find the card");
  constexpr int kUsualBlock = 256;
  sm_count_ = std::max(attribute(cuda::kSmCount), 1);
  block_threads_ = std::clamp(attribute(cuda::kThreadsPerBlock), 1, kUsualBlock);
  blocks_ = sm_count_ * std::max(attribute(cuda::kThreadsPerSm) / block_threads_, 1U);

  cuda::Context context = nullptr;
  check(calls_.retain_context(&context, device_), "open the card");
  check(calls_.set_context(context), "open the card");
  for (cuda::Marker* marker : {&started_, &ended_}) check(calls_.create_marker(marker, 0), "make a timer");
}

void CudaCard::load_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);  // Never closed: it leaves threads running.
  if (library == nullptr) throw CudaError(fmt::format("no CUDA driver: {}", dlerror()));
  calls_.for_each([&]<typename Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(library, name));
    if (function == nullptr) throw CudaError(fmt::format("the CUDA driver is too old: it lacks {}", name));
  });
}

void CudaCard::check(cuda::Status status, const char* purpose) const {
  if (status == cuda::kSuccess) return;
  const char* name = nullptr;
  calls_.error_name(status, &name);
  throw CudaError(fmt::format("CUDA cannot {}: {} ({})", purpose, name != nullptr ? name : "error", status));
}

int CudaCard::attribute(int which) const {
  int value = 0;
  check(calls_.get_attribute(&value, which, device_), "describe the card");
  return value;
}

cuda::Capability CudaCard::capability() const {
  return {attribute(cuda::kCapabilityMajor), attribute(cuda::kCapabilityMinor)};
}

Bytes CudaCard::free_memory() const {
  std::size_t free = 0;
  std::size_t total = 0;
  check(calls_.get_memory(&free, &total), "measure the card's memory");
  return Bytes(static_cast<std::int64_t>(free));
}

cuda::Address CudaCard::allocate(std::size_t words) {
  cuda::Address address = 0;
  check(calls_.allocate(&address, words * sizeof(std::uint64_t)), "allocate memory");
  return address;
}

void CudaCard::write(cuda::Address address, std::span<const std::uint64_t> words) {
  check(calls_.copy_to_card(address, words.data(), words.size_bytes()), "copy to the card");
}

std::vector<std::uint64_t> CudaCard::read(cuda::Address address, std::size_t words) const {
  std::vector<std::uint64_t> copy(words);
  check(calls_.copy_to_host(copy.data(), address, words * sizeof(std::uint64_t)), "copy from the card");
  return copy;
}

void CudaCard::compile(const std::string& ptx) {
  check(calls_.load_module(&module_, ptx.c_str()), "compile the kernels");
}

void CudaCard::launch(const char* kernel, std::vector<std::uint64_t> arguments) {
  cuda::Kernel function = nullptr;
  check(calls_.get_kernel(&function, module_, kernel), "find a kernel");
  std::vector<void*> pointers;
  pointers.reserve(arguments.size());
  for (std::uint64_t& argument : arguments) pointers.push_back(&argument);
  check(calls_.record_marker(started_, nullptr), "time a kernel");
  check(calls_.launch(function, blocks_, 1, 1, block_threads_, 1, 1, 0, nullptr, pointers.data(), nullptr),
        "launch a kernel");
  check(calls_.record_marker(ended_, nullptr), "time a kernel");
}

std::chrono::duration<double> CudaCard::await_launch() {
  check(calls_.await_marker(ended_), "finish a kernel");
  float milliseconds = 0;
  check(calls_.milliseconds_between(&milliseconds, started_, ended_), "time a kernel");
  return std::chrono::duration<double, std::milli>(milliseconds);
}

}  // namespace quoin::inline gpu
