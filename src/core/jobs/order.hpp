#pragma once

#include <cstdint>
#include <string_view>

#include "model/job.hpp"

namespace quoin::core::inline jobs {

// The strategy for "which job next".
struct Order {
  std::string_view name;
  bool by_priority = true;
  std::int64_t (*cost)(const Job& job);  // Within a priority, the least goes first, and then the earliest.
};

// `name` must be in the registry.
const Order& order_named(std::string_view name);

}  // namespace quoin::core::inline jobs
