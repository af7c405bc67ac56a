#pragma once

#include <optional>
#include <vector>

#include "gpu/nvml_library.hpp"
#include "gpu/sensors.hpp"

namespace quoin::inline gpu {

// Who holds the card, each with its peak use in the last `span`. Unset if the driver will not tell.
std::optional<std::vector<GpuProcess>> processes_on_card(const nvml::Library& library, nvml::Device device,
                                                         Duration span, bool card_is_idle);

}  // namespace quoin::inline gpu
