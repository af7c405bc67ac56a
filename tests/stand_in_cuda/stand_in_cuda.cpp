// Answers as NVIDIA's libcuda.so.1 would for the stand-in NVML's cards, each with two tiny SMs. It interprets
// the PTX that it is given, and its clock counts instructions.
// $STAND_IN_CUDA is "FAULT" for every card, or "UUID FAULT" for one:
//
//   flip KERNEL INSTRUCTION BIT   That bit of one result of that instruction is wrong, once, on SM 1.
//   stuck PERCENT                 One bit, that far into the card's memory, is always 0.
//   miscompile                    Every FP32 result is a little off.
//   other-mma                     Every mma result is not what the manual says. Another fault may follow.
//   slow                          It runs at half speed.
//   hang, crash                   When a kernel is launched.
//   scarce                        Only half of the memory that it calls free can be allocated.
//   no-memory, no-compiler
//
// $STAND_IN_CUDA_CARD is a compute capability, as 75, which "integrated" or "display" may follow. It is 80
// otherwise.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <optional>
#include <sstream>
#include <stdexcept>

#include "ptx_interpreter.hpp"

using stand_in::PtxKernel;
using stand_in::Word;

namespace {

enum CudaStatus {
  kDone = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNoDevice = 100,
  kInvalidContext = 201,
  kInvalidPtx = 218,
  kNoCompiler = 221,
  kNotFound = 500,
  kIllegalAddress = 700
};

constexpr std::array<std::string_view, 3> kUuids = {"GPU-first", "GPU-second", "GPU-third"};
constexpr unsigned kSms = 2;
constexpr std::size_t kMemoryBytes = 640 << 10;  // 8 KiB for each GiB of an H100.
constexpr int kBufferShift = 32;                 // An address is a buffer's number from 1, and an offset.
constexpr double kMillisecondsPerInstruction = 0.0005;
constexpr double kMillisecondsPerMma = 10;

using Kernels = std::map<std::string, PtxKernel>;

struct StandInCard {
  int capability = 80;
  std::string kind;

  bool has_other_mma = false;
  std::string fault;
  std::string flipped_kernel;
  std::string flipped_instruction;
  int flipped_bit = 0;
  int results_before_flip = 20;
  std::optional<std::size_t> stuck_byte;
  Word stuck_address = 0;

  bool has_context = false;
  Kernels kernels;
  std::vector<std::vector<Word>> buffers;
  std::size_t bytes_allocated = 0;
  std::deque<double> events;
  double milliseconds = 0;

  void read_fault(std::istream& script) {
    script >> fault;
    has_other_mma = fault == "other-mma";
    if (has_other_mma) script >> fault;
    if (std::size_t percent = 0; fault == "stuck" && script >> percent)
      stuck_byte = kMemoryBytes * percent / 100 / sizeof(Word) * sizeof(Word);
    script >> flipped_kernel >> flipped_instruction >> flipped_bit;
  }

  Word& word_at(Word address) {
    if (address % sizeof(Word) != 0) throw std::out_of_range("misaligned");
    return buffers.at((address >> kBufferShift) - 1).at(static_cast<std::uint32_t>(address) / sizeof(Word));
  }

  Word deliver(const std::string& kernel, unsigned sm, const std::string& instruction, Word result) {
    if (has_other_mma && instruction == "mma") result ^= 1U << 31;
    if (fault.empty()) return result;
    if (fault == "miscompile" && instruction == "fma.rn.f32") return result ^ 1;
    const bool exposed = sm == 1 && kernel == flipped_kernel && instruction == flipped_instruction;
    return exposed && results_before_flip-- == 0 ? result ^ (Word{1} << flipped_bit) : result;
  }
} card;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

template <typename Work>
int failing_with(CudaStatus status, const Work& work) {
  if (!card.has_context) return kInvalidContext;
  try {
    work();
    return kDone;
  } catch (const std::exception&) {
    return status;
  }
}

}  // namespace

extern "C" {

int cuGetErrorName(int status, const char** name) {
  *name = nullptr;
  if (status == kOutOfMemory) *name = "CUDA_ERROR_OUT_OF_MEMORY";
  if (status == kNoDevice) *name = "CUDA_ERROR_NO_DEVICE";
  return *name == nullptr ? kInvalidValue : kDone;
}

int cuInit(unsigned /*flags*/) {
  const std::string uuid = variable("CUDA_VISIBLE_DEVICES");
  const bool is_numbered = uuid.size() == 5 && uuid >= "GPU-0" && uuid <= "GPU-9";
  if (!is_numbered && std::ranges::count(kUuids, uuid) == 0) return kNoDevice;
  std::istringstream script(variable("STAND_IN_CUDA"));
  std::string target = uuid;
  if (script.str().starts_with("GPU-")) script >> target;
  if (target == uuid) card.read_fault(script);
  std::istringstream(variable("STAND_IN_CUDA_CARD")) >> card.capability >> card.kind;
  return kDone;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = 0;
  return ordinal == 0 ? kDone : kInvalidValue;
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  const std::map<int, int> attributes = {{1, stand_in::kLanes},  // Threads in a block.
                                         {16, kSms},
                                         {17, card.kind == "display"},
                                         {18, card.kind == "integrated"},
                                         {39, 3 * stand_in::kLanes},  // Threads in an SM.
                                         {75, card.capability / 10},
                                         {76, card.capability % 10}};
  if (!attributes.contains(attribute)) return kInvalidValue;
  *value = attributes.at(attribute);
  return kDone;
}

int cuDevicePrimaryCtxRetain(void** context, int /*device*/) {
  *context = &card;
  return kDone;
}

int cuCtxSetCurrent(void* context) {
  card.has_context = context == &card;
  return kDone;
}

int cuModuleLoadData(Kernels** module, const char* image) {
  if (card.fault == "no-compiler") return kNoCompiler;
  *module = &card.kernels;
  return failing_with(kInvalidPtx, [&] { card.kernels = stand_in::parse_ptx(image, card.capability); });
}

int cuModuleGetFunction(const Kernels::value_type** kernel, const Kernels* module, const char* name) {
  if (!module->contains(name)) return kNotFound;
  *kernel = &*module->find(name);
  return kDone;
}

int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  *free = kMemoryBytes - card.bytes_allocated;
  *total = kMemoryBytes;
  return kDone;
}

int cuMemAlloc_v2(Word* address, std::size_t bytes) {
  const std::size_t start = card.bytes_allocated;
  if (card.fault == "no-memory" || start + bytes > kMemoryBytes / (card.fault == "scarce" ? 2 : 1))
    return kOutOfMemory;
  card.bytes_allocated += bytes;
  card.buffers.emplace_back(bytes / sizeof(Word));
  *address = card.buffers.size() << kBufferShift;
  if (card.stuck_byte >= start && card.stuck_byte < start + bytes)
    card.stuck_address = *address + *card.stuck_byte - start;
  return kDone;
}

int cuMemcpyHtoD_v2(Word to, const Word* from, std::size_t bytes) {
  return failing_with(kInvalidValue, [&] {
    for (std::size_t at = 0; at < bytes; at += sizeof(Word)) card.word_at(to + at) = *from++;
  });
}

int cuMemcpyDtoH_v2(Word* to, Word from, std::size_t bytes) {
  return failing_with(kInvalidValue, [&] {
    for (std::size_t at = 0; at < bytes; at += sizeof(Word)) *to++ = card.word_at(from + at);
  });
}

int cuLaunchKernel(const Kernels::value_type* kernel, unsigned blocks, unsigned grid_y, unsigned grid_z,
                   unsigned threads, unsigned block_y, unsigned block_z, unsigned /*shared_bytes*/,
                   void* /*stream*/, Word** arguments, void** /*extra*/) {
  if (grid_y * grid_z * block_y * block_z != 1 || threads != stand_in::kLanes) return kInvalidValue;
  if (card.fault == "crash") std::raise(SIGKILL);
  while (card.fault == "hang") pause();

  std::map<std::string, Word> given = {{"%nctaid.x", blocks}, {"%ntid.x", threads}, {"%tid.x", 0}};
  for (const std::string& parameter : kernel->second.parameters) given[parameter] = **arguments++;
  const double pace = card.fault == "slow" ? 2 : 1;
  return failing_with(kIllegalAddress, [&] {
    for (unsigned block = 0; block < blocks; ++block) {
      const stand_in::PtxHardware hardware = {
          .load = [](Word address) { return card.word_at(address); },
          .store =
              [](Word address, Word value) {
                card.word_at(address) = address == card.stuck_address ? value & ~Word{1} : value;
              },
          .deliver =
              [&](const std::string& instruction, Word result) {
                return card.deliver(kernel->first, block % kSms, instruction, result);
              }};
      given["%ctaid.x"] = block;
      given["%smid"] = block % kSms;
      const auto [instructions, mmas] = run_warp(kernel->second, given, hardware);
      card.milliseconds += pace * (kMillisecondsPerInstruction * static_cast<double>(instructions) +
                                   kMillisecondsPerMma * static_cast<double>(mmas));
    }
  });
}

int cuEventCreate(double** event, unsigned /*flags*/) {
  *event = &card.events.emplace_back();
  return kDone;
}

int cuEventRecord(double* event, void* /*stream*/) {
  *event = card.milliseconds;
  return kDone;
}

int cuEventSynchronize(double* /*event*/) { return kDone; }

int cuEventElapsedTime(float* milliseconds, const double* start, const double* end) {
  *milliseconds = static_cast<float>(*end - *start);
  return kDone;
}
}
