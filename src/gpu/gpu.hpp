#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/units.hpp"

namespace quoin {

// One card. Its place in a node's list is its device number.
struct Gpu {
  std::string uuid;
  std::string model;
  Bytes memory;
  std::optional<int> minor_number;  // The N of /dev/nvidiaN, which need not follow PCI order.
};

// What people call a card, and ask for with --gpu-model: "NVIDIA A100-SXM4-80GB" is "A100".
std::string model_of_product(std::string_view product_name);

}  // namespace quoin
