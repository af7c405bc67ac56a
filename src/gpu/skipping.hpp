#pragma once

#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "gpu/gpu.hpp"

namespace quoin {

// Marks as skipped the cards that a list such as "0,GPU-5f587dd4-..." names, by device number or UUID.
Result<void> exclude_gpus(std::vector<Gpu>& gpus, std::string_view list);

// Whether CUDA numbers these cards as we do. It need not count one that is lost or in MIG mode.
bool cuda_numbers_agree(const std::vector<Gpu>& gpus);

}  // namespace quoin
