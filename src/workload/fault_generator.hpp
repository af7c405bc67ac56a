#pragma once

#include <cstdint>
#include <ostream>
#include <span>
#include <vector>

#include "workload/faults.hpp"

namespace quoin::inline workload {

// Makes up the faults that strike before `end`, in order. Every node must have a GPU.
std::vector<Fault> generate_faults(std::span<const NodeSpec> nodes, Time end, std::uint64_t seed);

void write_drawn_faults(std::ostream& out, std::span<const Fault> faults, std::span<const NodeSpec> nodes);

}  // namespace quoin::inline workload
