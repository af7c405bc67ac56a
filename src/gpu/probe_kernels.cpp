#include "gpu/probe_kernels.hpp"

#include <bit>
#include <cmath>

#include "gpu/probe_mma.hpp"

namespace quoin::inline gpu {

// Each step of `churn` feeds an integer, an FP64 and an FP32 result back into one state, so that one wrong
// bit anywhere spoils the end. Operands take their sign, mantissa and low exponent bits from the state, and
// lie between 2^-15 and 2: no result is subnormal, infinite or NaN, and IEEE 754 fixes every bit of it.
constexpr const char* kChurnPtx = R"(
.visible .entry churn(.param .u64 inputs, .param .u64 input_count, .param .u64 steps, .param .u64 results)
{
  .reg .pred %more;
  .reg .b32 %block, %width, %lane, %sm, %x, %last_x, %y;
  .reg .b64 %thread, %at, %count, %left, %state, %a, %last_a, %b, %wide;

  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %lane, %tid.x;
  cvt.u64.u32 %thread, %lane;
  mad.wide.u32 %thread, %block, %width, %thread;

  ld.param.u64 %at, [inputs];
  cvta.to.global.u64 %at, %at;
  ld.param.u64 %count, [input_count];
  rem.u64 %wide, %thread, %count;
  mad.lo.u64 %at, %wide, 8, %at;
  ld.global.u64 %state, [%at];
  ld.param.u64 %left, [steps];
  mov.b64 %last_a, 0;
  mov.b32 %last_x, 0;
STEP:
  mad.lo.u64 %state, %state, 6364136223846793005, 1442695040888963407;

  and.b64 %a, %state, 0x80FFFFFFFFFFFFFF;
  or.b64 %a, %a, 0x3F00000000000000;
  fma.rn.f64 %b, %a, %a, %last_a;
  mov.b64 %last_a, %a;
  add.u64 %state, %state, %b;

  shr.u64 %wide, %state, 32;
  cvt.u32.u64 %x, %wide;
  and.b32 %x, %x, 0x87FFFFFF;
  or.b32 %x, %x, 0x38000000;
  fma.rn.f32 %y, %x, %x, %last_x;
  mov.b32 %last_x, %x;
  cvt.u64.u32 %wide, %y;
  xor.b64 %state, %state, %wide;

  sub.u64 %left, %left, 1;
  setp.ne.u64 %more, %left, 0;
  @%more bra STEP;
)";

constexpr const char* kFillPtx = R"(
.visible .entry fill(.param .u64 memory, .param .u64 words, .param .u64 first, .param .u64 stride)
{
  .reg .pred %more;
  .reg .b32 %block, %blocks, %width, %lane;
  .reg .b64 %index, %threads, %base, %end, %first, %stride, %at, %word;

  mov.u32 %block, %ctaid.x;
  mov.u32 %blocks, %nctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %lane, %tid.x;
  cvt.u64.u32 %index, %lane;
  mad.wide.u32 %index, %block, %width, %index;
  mul.wide.u32 %threads, %blocks, %width;

  ld.param.u64 %base, [memory];
  cvta.to.global.u64 %base, %base;
  ld.param.u64 %end, [words];
  ld.param.u64 %first, [first];
  ld.param.u64 %stride, [stride];
WRITE:
  mad.lo.u64 %word, %index, %stride, %first;
  mad.lo.u64 %at, %index, 8, %base;
  st.global.u64 [%at], %word;
  add.u64 %index, %index, %threads;
  setp.lt.u64 %more, %index, %end;
  @%more bra WRITE;
  ret;
}
)";

constexpr const char* kAddUpPtx = R"(
.visible .entry add_up(.param .u64 memory, .param .u64 words, .param .u64 results)
{
  .reg .pred %more;
  .reg .b32 %block, %blocks, %width, %lane, %sm;
  .reg .b64 %thread, %index, %threads, %base, %end, %at, %word, %sum, %wide;

  mov.u32 %block, %ctaid.x;
  mov.u32 %blocks, %nctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %lane, %tid.x;
  cvt.u64.u32 %thread, %lane;
  mad.wide.u32 %thread, %block, %width, %thread;
  mul.wide.u32 %threads, %blocks, %width;

  ld.param.u64 %base, [memory];
  cvta.to.global.u64 %base, %base;
  ld.param.u64 %end, [words];
  mov.b64 %index, %thread;
  mov.b64 %sum, 0;
READ:
  mad.lo.u64 %at, %index, 8, %base;
  ld.global.u64 %word, [%at];
  add.u64 %sum, %sum, %word;
  add.u64 %index, %index, %threads;
  setp.lt.u64 %more, %index, %end;
  @%more bra READ;
)";

// Closes a kernel that has `results`. It must have declared the registers that this uses.
static std::string ending_with(const char* answer, const std::string& kernel) {
  return kernel + R"(
  ld.param.u64 %at, [results];
  cvta.to.global.u64 %at, %at;
  mad.lo.u64 %at, %thread, 16, %at;
  st.global.u64 [%at], )" +
         answer + R"(;
  mov.u32 %sm, %smid;
  cvt.u64.u32 %wide, %sm;
  st.global.u64 [%at+8], %wide;
  ret;
}
)";
}

// The oldest version and target that have the card's instructions, since a driver refuses newer ones.
static const char* ptx_header(cuda::Capability capability) {
  if (capability >= cuda::kAmpere) return ".version 7.0\n.target sm_80";
  if (capability >= cuda::kTuring) return ".version 6.5\n.target sm_75";
  if (capability >= cuda::kVolta) return ".version 6.4\n.target sm_70";
  return ".version 6.0\n.target sm_50";
}

std::string probe_ptx(cuda::Capability capability) {
  std::string ptx = std::string(ptx_header(capability)) + "\n.address_size 64\n";
  ptx += ending_with("%state", kChurnPtx) + kFillPtx + ending_with("%sum", kAddUpPtx);
  for (const Mma& mma : mma_forms(capability)) ptx += ending_with("%sum", mma_kernel_ptx(mma));
  return ptx;
}

std::uint64_t churn_answer(std::uint64_t input, std::uint64_t steps) {
  std::uint64_t state = input;
  double last_wide = 0;
  float last_narrow = 0;
  for (std::uint64_t step = 0; step < steps; ++step) {
    state = state * 6364136223846793005U + 1442695040888963407U;

    const auto wide = std::bit_cast<double>((state & 0x80FF'FFFF'FFFF'FFFF) | 0x3F00'0000'0000'0000);
    state += std::bit_cast<std::uint64_t>(std::fma(wide, wide, last_wide));
    last_wide = wide;

    const auto upper = static_cast<std::uint32_t>(state >> 32);
    const auto narrow = std::bit_cast<float>((upper & 0x87FF'FFFF) | 0x3800'0000);
    state ^= std::bit_cast<std::uint32_t>(std::fma(narrow, narrow, last_narrow));
    last_narrow = narrow;
  }
  return state;
}

}  // namespace quoin::inline gpu
