#pragma once

#include <cstdint>
#include <string_view>

#include "core/context/context.hpp"
#include "core/jobs/job_entry.hpp"

namespace quoin::core::inline jobs {

// The strategy for "which job next".
struct Order {
  std::string_view name;
  bool by_priority = true;
  bool by_user = false;  // Its cost is in milliseconds, and a user's fair share adds to it.
  // Within a priority, the least goes first, and then the earliest.
  std::int64_t (*cost)(const Context& context, const JobEntry& entry);
};

// `name` must be in the registry.
const Order& order_named(std::string_view name);

}  // namespace quoin::core::inline jobs
