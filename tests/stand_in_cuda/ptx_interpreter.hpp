#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// Runs PTX text, one thread at a time. It knows a few instructions, as the PTX manual defines them, and
// nothing of what a kernel is for. Whatever else it meets, it throws.
namespace stand_in {

using Word = std::uint64_t;

struct PtxInstruction {
  std::string name;  // "mad.lo.u64"
  Word (*compute)(Word, Word, Word) = nullptr;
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

std::map<std::string, PtxKernel> parse_ptx(std::string_view text);

struct PtxHardware {
  std::function<Word&(Word address)> memory;
  std::function<Word(const std::string& instruction, Word result)> deliver;  // A chance to spoil a result.
};

// `given` holds the parameters and special registers, by name. Returns how many instructions ran.
std::int64_t run_thread(const PtxKernel& kernel, const std::map<std::string, Word>& given,
                        const PtxHardware& hardware);

}  // namespace stand_in
