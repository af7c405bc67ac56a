#include "ptx_interpreter.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cmath>
#include <cstring>
#include <sstream>
#include <stdexcept>

namespace stand_in {
namespace {

using Half = std::uint32_t;

Word low(Word word) { return static_cast<Half>(word); }
float f32(Word word) { return std::bit_cast<float>(static_cast<Half>(word)); }
double f64(Word word) { return std::bit_cast<double>(word); }
Word copy64(Word a, Word, Word) { return a; }
Word copy32(Word a, Word, Word) { return low(a); }

// Null for those that do more than compute.
const std::map<std::string, Word (*)(Word, Word, Word)> kInstructions = {
    {"bra", nullptr},
    {"ret", nullptr},
    {"ld.global.u32", nullptr},
    {"ld.global.u64", nullptr},
    {"st.global.u64", nullptr},
    {"ld.param.u64", copy64},
    {"cvta.to.global.u64", copy64},
    {"mov.b64", copy64},
    {"mov.b32", copy32},
    {"mov.u32", copy32},
    {"cvt.u32.u64", copy32},
    {"cvt.u64.u32", copy32},
    {"add.u64", [](Word a, Word b, Word) { return a + b; }},
    {"sub.u64", [](Word a, Word b, Word) { return a - b; }},
    {"rem.u64", [](Word a, Word b, Word) { return a % b; }},
    {"shr.u64", [](Word a, Word b, Word) { return b < 64 ? a >> b : 0; }},
    {"mul.wide.u32", [](Word a, Word b, Word) { return low(a) * low(b); }},
    {"mad.wide.u32", [](Word a, Word b, Word c) { return low(a) * low(b) + c; }},
    {"mad.lo.u64", [](Word a, Word b, Word c) { return a * b + c; }},
    {"and.b32", [](Word a, Word b, Word) { return low(a & b); }},
    {"and.b64", [](Word a, Word b, Word) { return a & b; }},
    {"or.b32", [](Word a, Word b, Word) { return low(a | b); }},
    {"or.b64", [](Word a, Word b, Word) { return a | b; }},
    {"xor.b64", [](Word a, Word b, Word) { return a ^ b; }},
    {"setp.ne.u64", [](Word a, Word b, Word) -> Word { return a != b; }},
    {"setp.lt.u64", [](Word a, Word b, Word) -> Word { return a < b; }},
    {"fma.rn.f32",
     [](Word a, Word b, Word c) -> Word { return std::bit_cast<Half>(std::fma(f32(a), f32(b), f32(c))); }},
    {"fma.rn.f64",
     [](Word a, Word b, Word c) { return std::bit_cast<Word>(std::fma(f64(a), f64(b), f64(c))); }},
};

std::vector<std::string> words_of(std::string line) {
  std::ranges::replace_if(line, [](char mark) { return std::strchr(",;()[]{}", mark) != nullptr; }, ' ');
  std::istringstream stream(line);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

int slot_for(PtxKernel& kernel, const std::string& name) {
  constexpr Word kUnwritten = 0xBAD0'BAD0'BAD0'BAD0;
  const auto [entry, is_new] = kernel.slot_of.emplace(name, kernel.slots.size());
  if (is_new) kernel.slots.push_back(std::isdigit(name[0]) != 0 ? std::stoull(name, nullptr, 0) : kUnwritten);
  return entry->second;
}

PtxInstruction parse_instruction(PtxKernel& kernel, const std::vector<std::string>& words, int target) {
  PtxInstruction instruction;
  auto word = words.begin();
  if (word->starts_with('@')) instruction.guard = slot_for(kernel, word++->substr(1));
  instruction.name = *word++;
  if (instruction.name.starts_with("mma.")) {
    instruction.mma = &find_mma(instruction.name, target);
  } else {
    instruction.compute = kInstructions.at(instruction.name);
  }
  for (; word != words.end(); ++word) {
    const std::size_t plus = word->find('+');
    if (plus != std::string::npos) instruction.offset = std::stoull(word->substr(plus + 1));
    instruction.operands.push_back(slot_for(kernel, word->substr(0, plus)));
  }
  return instruction;
}

struct Lane {
  std::vector<Word> slots;
  std::size_t next = 0;
};

// Up to the next mma or ret. Returns how many instructions ran.
std::int64_t run_alone(const PtxKernel& kernel, Lane& lane, const PtxHardware& hardware) {
  std::vector<Word>& slots = lane.slots;
  for (std::int64_t count = 1;; ++count) {
    const PtxInstruction& instruction = kernel.code.at(lane.next++);
    if (instruction.guard >= 0 && slots[instruction.guard] == 0) continue;
    if (instruction.mma != nullptr) return count;
    std::array<Word, 4> values{};
    for (std::size_t at = 0; at < instruction.operands.size(); ++at)
      values.at(at) = slots[instruction.operands[at]];

    const std::string& name = instruction.name;
    if (instruction.compute != nullptr) {
      slots[instruction.operands[0]] =
          hardware.deliver(name, instruction.compute(values[1], values[2], values[3]));
    } else if (name == "bra") {
      lane.next = values[0];
    } else if (name == "ld.global.u64") {
      slots[instruction.operands[0]] = hardware.load(values[1] + instruction.offset);
    } else if (name == "ld.global.u32") {
      slots[instruction.operands[0]] = low(hardware.load(values[1] + instruction.offset));
    } else if (name == "st.global.u64") {
      hardware.store(values[0] + instruction.offset, hardware.deliver(name, values[1]));
    } else {
      return count;
    }
  }
}

void run_together(const PtxInstruction& instruction, std::vector<Lane>& lanes, const PtxHardware& hardware) {
  WarpRegisters operands;
  for (int lane = 0; lane < kLanes; ++lane) {
    for (const int slot : instruction.operands) operands[lane].push_back(low(lanes[lane].slots[slot]));
  }
  const WarpRegisters results = multiply(*instruction.mma, operands);
  for (int lane = 0; lane < kLanes; ++lane) {
    for (std::size_t at = 0; at < results[lane].size(); ++at)
      lanes[lane].slots[instruction.operands[at]] = hardware.deliver("mma", results[lane][at]);
  }
}

}  // namespace

std::map<std::string, PtxKernel> parse_ptx(std::string_view text, int capability) {
  int target = 0;
  std::map<std::string, PtxKernel> kernels;
  std::string current;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> words = words_of(line);
    if (words.size() > 2 && words[1] == ".entry") {
      current = words[2];
      PtxKernel& kernel = kernels[current];
      for (std::size_t name = 5; name < words.size(); name += 3) kernel.parameters.push_back(words[name]);
    }
    if (words.size() == 2 && words[0] == ".target") target = std::stoi(words[1].substr(std::strlen("sm_")));
    if (target > capability) throw std::invalid_argument("the card is older than the target");
    if (words.empty() || words[0].starts_with('.')) continue;
    PtxKernel& kernel = kernels.at(current);
    if (words[0].ends_with(':')) {
      const int label = slot_for(kernel, words[0].substr(0, words[0].size() - 1));
      kernel.slots[label] = kernel.code.size();
    } else {
      kernel.code.push_back(parse_instruction(kernel, words, target));
    }
  }
  return kernels;
}

PtxCounts run_warp(const PtxKernel& kernel, const std::map<std::string, Word>& given,
                   const PtxHardware& hardware) {
  std::vector<Word> slots = kernel.slots;
  for (const auto& [name, value] : given) {
    if (kernel.slot_of.contains(name)) slots[kernel.slot_of.at(name)] = value;
  }
  std::vector<Lane> lanes(kLanes, {.slots = slots});
  for (int lane = 0; lane < kLanes; ++lane) lanes[lane].slots[kernel.slot_of.at("%tid.x")] += lane;

  for (PtxCounts counts;; ++counts.mmas) {
    for (Lane& lane : lanes) counts.instructions += run_alone(kernel, lane, hardware);
    const PtxInstruction& reached = kernel.code[lanes[0].next - 1];
    if (std::ranges::any_of(lanes, [&](const Lane& lane) { return lane.next != lanes[0].next; }))
      throw std::logic_error("the lanes have parted");
    if (reached.mma == nullptr) return counts;
    run_together(reached, lanes, hardware);
  }
}

}  // namespace stand_in
