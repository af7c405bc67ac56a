#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "gpu/sensors.hpp"

// What dcgm-exporter serves at /metrics.
namespace quoin::inline gpu {

struct DcgmHolder {
  std::string kubernetes_namespace;
  std::string pod;
  std::string container;

  bool operator==(const DcgmHolder&) const = default;
};

// A card, or one MIG instance of it. Instances share their card's UUID, and each repeats its power.
struct DcgmDevice {
  CardReading reading;
  std::optional<double> engine_active;  // From 0 to 1.
  std::optional<int> index;
  std::string product;
  std::string hostname;  // Under Kubernetes it may be the exporter's pod.
  std::optional<int> mig_instance;
  std::string mig_profile;
  std::vector<DcgmHolder> holders;  // Several, if the card is shared by time.
};

// In order of first mention. The text carries no time, so every reading gets `collected`. Other exporters'
// metrics and DCGM's blank values are passed over; a broken line of DCGM's fails, with its number.
Result<std::vector<DcgmDevice>> parse_dcgm_metrics(std::string_view text, Time collected);

// One reading for each card. A card in MIG mode is as busy as its busiest instance.
std::vector<CardReading> whole_card_readings(const std::vector<DcgmDevice>& devices);

}  // namespace quoin::inline gpu
