#pragma once

#include <cstdint>
#include <string>

#include "gpu/cuda_abi.hpp"

// What the probe runs on a card, and the answers that the CPU expects of it.
namespace quoin::inline gpu {

// Three kernels, whose parameters are all 64 bits wide. Those with `results` leave two words there for each
// thread: its answer, and the number of its SM.
//
//   churn(inputs, input_count, steps, results)    Thread t starts from input t % input_count.
//   fill(memory, words, first, stride)            Word i becomes first + i * stride.
//   add_up(memory, words, results)                Thread t of n adds words t, t + n, t + 2n and so on.
//
// One more follows for each of the card's `mma_forms`.
std::string probe_ptx(cuda::Capability capability);

std::uint64_t churn_answer(std::uint64_t input, std::uint64_t steps);

// The sum of first, first + stride and so on, modulo 2^64.
constexpr std::uint64_t add_up_answer(std::uint64_t first, std::uint64_t stride, std::uint64_t terms) {
  return terms * first + terms * (terms - 1) / 2 * stride;
}

}  // namespace quoin::inline gpu
