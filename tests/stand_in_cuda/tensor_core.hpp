#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

// PTX's `mma`, which the lanes of a warp execute together.
namespace stand_in {

constexpr int kLanes = 32;

using WarpRegisters = std::array<std::vector<std::uint32_t>, kLanes>;

struct MmaForm;

// Throws unless that target has the instruction. 75 is sm_75.
const MmaForm& find_mma(const std::string& instruction, int target);

// Takes the registers of D, A, B and C, as the instruction lists them. Returns those of D.
WarpRegisters multiply(const MmaForm& form, const WarpRegisters& operands);

}  // namespace stand_in
