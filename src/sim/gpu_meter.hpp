#pragma once

#include <cstdint>
#include <vector>

#include "sim/contention.hpp"
#include "sim/history.hpp"

namespace quoin::sim {

// Accounts for all GPU time except computing, since whether that work is kept is known only at the end.
class GpuMeter {
 public:
  explicit GpuMeter(std::size_t gpus);

  void pass(Duration span);
  void look_at(std::size_t number, const Contention::Gpu& gpu);
  // Out of service, gated or being probed. It counts from the next look.
  void set_out_of_service(std::size_t number, bool out_of_service) {
    out_of_service_[number] = out_of_service;
  }

  [[nodiscard]] const GpuAccount& account() const { return account_; }

 private:
  using Split = ByGpuUse<std::int64_t>;  // Billionths of a GPU: integers, so that the total does not drift.

  std::vector<Split> splits_;
  std::vector<bool> out_of_service_;
  Split total_;
  GpuAccount account_;
};

}  // namespace quoin::sim
