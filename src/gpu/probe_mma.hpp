#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.hpp"
#include "gpu/cuda_abi.hpp"

// The probe's work for the tensor cores. PTX's `mma` computes D = A * B + C, on matrices whose elements are
// spread over the registers of one warp.
namespace quoin::inline gpu {

constexpr int kWarpThreads = 32;

enum class MmaElement { int8, fp16, bf16, tf32 };

struct Mma {
  MmaElement element;
  int m;  // A is m by k, B is k by 8, and C and D are m by 8.
  int k;
};

// The widest form of each type that such a card has. None before Volta.
std::vector<Mma> mma_forms(cuda::Capability capability);

std::string_view mma_type_name(const Mma& mma);  // "BF16"
std::string mma_kernel_name(const Mma& mma);     // "mma_bf16"

// A kernel like `churn`, in which input t % input_count is several words. Each step adds A * B to C, and
// then -A * B, so that it ends where it began. The answer is a weighted sum of every result on the way.
// It is left in %sum, for probe_ptx() to store as it closes the kernel.
std::string mma_kernel_ptx(const Mma& mma);

// For one warp, lane after lane.
struct MmaProblem {
  std::vector<std::uint64_t> inputs;
  std::array<std::uint64_t, kWarpThreads> answers_per_step{};
};

MmaProblem draw_mma_problem(const Mma& mma, Random& random);

}  // namespace quoin::inline gpu
