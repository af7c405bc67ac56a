#pragma once

#include <memory>
#include <string>

#include "gpu/nvml_library.hpp"
#include "gpu/sensors.hpp"

namespace quoin::inline gpu {

// Reads one card again and again. Nothing is asked of the driver before the first poll.
class NvmlCard {
 public:
  NvmlCard(std::shared_ptr<const nvml::Library> library, std::string uuid, Duration every);
  NvmlCard(const NvmlCard&) = delete;
  NvmlCard& operator=(const NvmlCard&) = delete;
  ~NvmlCard();

  SensorNews poll(Time now);

 private:
  bool answers(nvml::Status status);  // Notes a status that shows a broken card.
  bool attach();
  std::vector<CardXid> take_xids();
  void read_load();
  void read_activity();
  void read_wear();

  std::shared_ptr<const nvml::Library> library_;
  Duration every_;
  nvml::Device device_ = nullptr;
  nvml::EventSet events_ = nullptr;
  std::unique_ptr<nvml::GpmQuery> gpm_;  // Null before Hopper.
  std::optional<Time> gpm_sampled_;
  std::int64_t polls_ = 0;
  CardReading reading_;  // What is read rarely stands until it is read again.
};

}  // namespace quoin::inline gpu
