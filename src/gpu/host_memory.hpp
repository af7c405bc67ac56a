#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "gpu/gpu.hpp"

namespace quoin::inline gpu {

Bytes physical_memory();  // All that the kernel manages, which may include the cards'.

// The part of `physical` that is no card's. Unset beside an integrated card, which is taken to have it all.
std::optional<Bytes> host_memory(const std::vector<Gpu>& gpus, Bytes physical = physical_memory(),
                                 const std::filesystem::path& numa_nodes = "/sys/devices/system/node");

}  // namespace quoin::inline gpu
