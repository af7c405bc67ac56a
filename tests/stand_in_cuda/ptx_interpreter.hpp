#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tensor_core.hpp"

// Runs PTX text, one warp at a time. It knows a few instructions, as the PTX manual defines them, and
// nothing of what a kernel is for. Whatever else it meets, it throws.
namespace stand_in {

using Word = std::uint64_t;

struct PtxInstruction {
  std::string name;  // "mad.lo.u64"
  Word (*compute)(Word, Word, Word) = nullptr;
  const MmaForm* mma = nullptr;
  // Places in a thread's slots, which hold registers, parameters, literals and labels alike.
  int guard = -1;
  std::vector<int> operands;
  Word offset = 0;  // Added to an address.
};

struct PtxKernel {
  std::vector<std::string> parameters;
  std::map<std::string, int> slot_of;
  std::vector<Word> slots;  // As a thread starts.
  std::vector<PtxInstruction> code;
};

std::map<std::string, PtxKernel> parse_ptx(std::string_view text, int capability);  // 75 is 7.5.

struct PtxHardware {
  std::function<Word(Word address)> load;
  std::function<void(Word address, Word value)> store;
  std::function<Word(const std::string& instruction, Word result)> deliver;  // A chance to spoil a result.
};

struct PtxCounts {
  std::int64_t instructions = 0;  // Summed over the lanes.
  std::int64_t mmas = 0;
};

// `given` holds the parameters and special registers, by name, with the first lane's %tid.x.
PtxCounts run_warp(const PtxKernel& kernel, const std::map<std::string, Word>& given,
                   const PtxHardware& hardware);

}  // namespace stand_in
