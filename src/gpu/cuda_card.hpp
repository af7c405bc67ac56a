#pragma once

#include <chrono>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "gpu/cuda_abi.hpp"

namespace quoin::inline gpu {

// The driver is missing, or refused a call. That says nothing of the card's health.
class CudaError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One card, with one module of kernels, through a driver that is loaded at run time. A process can make only
// one, and the driver frees what it holds when the process exits. Every call may throw CudaError.
class CudaCard {
 public:
  explicit CudaCard(const std::string& uuid);

  [[nodiscard]] cuda::Capability capability() const;
  [[nodiscard]] bool shares_host_memory() const { return attribute(cuda::kIsIntegrated) != 0; }
  [[nodiscard]] bool drives_a_display() const { return attribute(cuda::kHasWatchdog) != 0; }
  [[nodiscard]] int sm_count() const { return sm_count_; }
  // In each launch: as many as all the SMs hold at once.
  [[nodiscard]] std::size_t threads() const { return std::size_t{blocks_} * block_threads_; }
  [[nodiscard]] Bytes free_memory() const;

  cuda::Address allocate(std::size_t words);
  void write(cuda::Address address, std::span<const std::uint64_t> words);
  [[nodiscard]] std::vector<std::uint64_t> read(cuda::Address address, std::size_t words) const;

  void compile(const std::string& ptx);
  void launch(const char* kernel, std::vector<std::uint64_t> arguments);  // Returns at once.
  std::chrono::duration<double> await_launch();                           // Its length, by the card's clock.

 private:
  void load_driver();
  void check(cuda::Status status, const char* purpose) const;
  [[nodiscard]] int attribute(int which) const;

  cuda::Calls calls_{};
  cuda::Module module_ = nullptr;
  cuda::Marker started_ = nullptr;
  cuda::Marker ended_ = nullptr;
  int device_ = 0;
  int sm_count_ = 0;
  unsigned blocks_ = 0;
  unsigned block_threads_ = 0;
};

}  // namespace quoin::inline gpu
