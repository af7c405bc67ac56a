#pragma once

#include <memory>
#include <string>

#include "gpu/nvml_library.hpp"
#include "gpu/sensors.hpp"

namespace quoin::inline gpu {

// Reads one card again and again. Nothing is asked of the driver before the first poll.
class NvmlCard {
 public:
  NvmlCard(std::shared_ptr<const nvml::Library> library, Gpu gpu, Duration every);
  NvmlCard(const NvmlCard&) = delete;
  NvmlCard& operator=(const NvmlCard&) = delete;
  ~NvmlCard();

  SensorNews poll(Time now);
  [[nodiscard]] bool sends_xids() const { return sends_xids_; }  // Known after a poll.

 private:
  // Notes a status that shows a broken card, so it is only for calls with this card's handle.
  bool answers(nvml::Status status);
  bool attach();
  std::vector<CardXid> take_xids();
  void read_load();
  void read_memory();
  void read_fabric();
  void read_activity();
  void read_wear();

  std::shared_ptr<const nvml::Library> library_;
  Gpu gpu_;
  Duration every_;
  nvml::Device device_ = nullptr;
  nvml::EventSet events_ = nullptr;
  bool sends_xids_ = false;
  std::unique_ptr<nvml::GpmQuery> gpm_;  // Null before Hopper.
  std::optional<Time> gpm_sampled_;
  std::int64_t polls_ = 0;
  CardReading reading_;  // What is read rarely stands until it is read again.
};

}  // namespace quoin::inline gpu
