#pragma once

#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "gpu/gpu.hpp"

namespace quoin::inline gpu {

constexpr std::string_view kUnreadableUuid = "GPU-unreadable-";  // And then NVML's index.

// Marks as skipped the card with this device number or UUID.
Result<void> exclude_gpu(std::vector<Gpu>& gpus, std::string_view name);

// Whether CUDA numbers these cards as we do. It need not count one that is lost or in MIG mode.
bool cuda_numbers_agree(const std::vector<Gpu>& gpus);

}  // namespace quoin::inline gpu
