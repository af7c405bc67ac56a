#pragma once

#include <array>
#include <cstddef>

namespace quoin::sim {

// Where GPU time goes. docs/design/simulator.md defines each.
enum class GpuUse { useful, idle, starved, slowed, gang_wait, lost_to_eviction, lost_to_faults, unallocated };

template <typename Value>
struct ByGpuUse {
  std::array<Value, 8> parts{};

  Value& operator[](GpuUse use) { return parts.at(static_cast<std::size_t>(use)); }
  const Value& operator[](GpuUse use) const { return parts.at(static_cast<std::size_t>(use)); }
};

using GpuAccount = ByGpuUse<double>;  // In GPU-seconds.

}  // namespace quoin::sim
