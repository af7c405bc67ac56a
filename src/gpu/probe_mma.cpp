#include "gpu/probe_mma.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace quoin::inline gpu {
namespace {

// Tensor cores add in no fixed order, and cut off low bits in a way that differs between models. So all
// elements are whole numbers, small enough that no sum reaches 2^22. FP32 holds 24 bits, and nothing is cut.
constexpr int kProductBits = 16;
constexpr int kAddendBits = 20;
constexpr int kMmaColumns = 8;

struct ElementFormat {
  std::string_view name;
  std::string_view ptx;
  int bits;
  int precision;  // It holds every whole number below 2^precision.
};

const ElementFormat& format_of(const Mma& mma) {
  static constexpr std::array<ElementFormat, 4> kFormats = {
      {{"INT8", "s8", 8, 7}, {"FP16", "f16", 16, 11}, {"BF16", "bf16", 16, 8}, {"TF32", "tf32", 32, 11}}};
  return kFormats.at(static_cast<std::size_t>(mma.element));
}

std::uint32_t fp32_bits(int value) { return std::bit_cast<std::uint32_t>(static_cast<float>(value)); }

std::uint32_t factor_bits(const Mma& mma, int value) {
  if (mma.element == MmaElement::int8) return static_cast<std::uint8_t>(value);
  const std::uint32_t wide = fp32_bits(value);
  if (mma.element != MmaElement::fp16 || value == 0) return wide >> (32 - format_of(mma).bits);
  constexpr std::uint32_t kBiasDifference = (127 - 15) << 23;
  return (wide >> 31 << 15) | ((fp32_bits(std::abs(value)) - kBiasDifference) >> 13);
}

std::uint32_t sum_bits(const Mma& mma, int value) {
  return mma.element == MmaElement::int8 ? static_cast<std::uint32_t>(value) : fp32_bits(value);
}

// Odd, and unlike each other, so that the errors of a faulty unit neither vanish nor cancel in a 64-bit sum.
std::uint32_t weight_of_result(int place) { return static_cast<std::uint32_t>(Random(place).next()) | 1; }

// Which elements each lane holds, from "Matrix Fragments for mma" in the PTX ISA. Volta's form is unlike the
// later ones: it is four products, each in eight lanes. Here all four get the same matrices.
class MmaFragments {
 public:
  struct Cell {
    int row;
    int column;
  };

  explicit MmaFragments(const Mma& mma)
      : mma_(mma), per_register_(32 / format_of(mma).bits), lanes_(has_volta_layout() ? 8 : kWarpThreads) {}

  [[nodiscard]] int per_register() const { return per_register_; }
  [[nodiscard]] int a_registers() const { return mma_.m * mma_.k / lanes_ / per_register_; }
  [[nodiscard]] int b_registers() const { return mma_.k * kMmaColumns / lanes_ / per_register_; }
  [[nodiscard]] int c_registers() const { return mma_.m * kMmaColumns / lanes_; }

  [[nodiscard]] Cell of_a(int lane, int element) const {
    if (has_volta_layout()) return {lane % 4 + lane / 16 * 4, element};
    const int held_in = element / per_register_;
    return {lane / 4 + held_in % 2 * 8,
            (lane % 4 + held_in / 2 * 4) * per_register_ + element % per_register_};
  }

  [[nodiscard]] Cell of_b(int lane, int element) const {
    if (has_volta_layout()) return {element, lane % 4 + lane / 16 * 4};
    const int held_in = element / per_register_;
    return {(lane % 4 + held_in * 4) * per_register_ + element % per_register_, lane / 4};
  }

  [[nodiscard]] Cell of_c(int lane, int element) const {
    if (has_volta_layout()) return {(lane & 1) + (element & 2) + lane / 16 * 4, (lane & 2) + (element & 5)};
    return {lane / 4 + element / 2 * 8, lane % 4 * 2 + element % 2};
  }

 private:
  [[nodiscard]] bool has_volta_layout() const { return mma_.k == 4; }

  Mma mma_;
  int per_register_;
  int lanes_;
};

using WholeMatrix = std::vector<std::vector<int>>;

int draw_whole(int bits, Random& random) { return random.between(1 - (1 << bits), (1 << bits) - 1); }

WholeMatrix draw_matrix(int rows, int columns, int bits, Random& random) {
  WholeMatrix matrix(rows, std::vector<int>(columns));
  for (std::vector<int>& row : matrix) std::ranges::generate(row, [&] { return draw_whole(bits, random); });
  return matrix;
}

struct MmaMatrices {
  WholeMatrix a, b, c, d;
};

MmaMatrices draw_matrices(const Mma& mma, Random& random) {
  // A and B share the bits of a product by chance, so that each is sometimes as precise as its type allows.
  const int precision = format_of(mma).precision;
  const int a_bits = random.between(std::min(precision, kProductBits - precision), precision);
  const WholeMatrix blank(mma.m, std::vector<int>(kMmaColumns));
  MmaMatrices drawn{.a = draw_matrix(mma.m, mma.k, a_bits, random),
                    .b = draw_matrix(mma.k, kMmaColumns, std::min(precision, kProductBits - a_bits), random),
                    .c = blank,
                    .d = blank};
  for (int row = 0; row < mma.m; ++row) {
    for (int column = 0; column < kMmaColumns; ++column) {
      int product = 0;
      for (int term = 0; term < mma.k; ++term) product += drawn.a[row][term] * drawn.b[term][column];
      int& addend = drawn.c[row][column];
      // No result is zero, since its sign would be the card's choice.
      while (addend == 0 || addend + product == 0) addend = draw_whole(kAddendBits, random);
      drawn.d[row][column] = addend + product;
    }
  }
  return drawn;
}

constexpr std::string_view kMmaKernel = R"(
.visible .entry {name}(.param .u64 inputs, .param .u64 input_count, .param .u64 steps, .param .u64 results)
{{
  .reg .pred %more;
  .reg .b32 %block, %width, %lane, %sm, %a<4>, %minus_a<4>, %b<2>, %c<8>;
  .reg .b64 %thread, %at, %count, %left, %sum, %wide;

  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %lane, %tid.x;
  cvt.u64.u32 %thread, %lane;
  mad.wide.u32 %thread, %block, %width, %thread;

  ld.param.u64 %at, [inputs];
  cvta.to.global.u64 %at, %at;
  ld.param.u64 %count, [input_count];
  rem.u64 %wide, %thread, %count;
  mad.lo.u64 %at, %wide, {input_bytes}, %at;
{loads}
  ld.param.u64 %left, [steps];
  mov.b64 %sum, 0;
STEP:
{step}
  sub.u64 %left, %left, 1;
  setp.ne.u64 %more, %left, 0;
  @%more bra STEP;
)";

std::vector<std::string> registers_named(std::string_view name, int count) {
  std::vector<std::string> names(count);
  for (int number = 0; number < count; ++number) names[number] = fmt::format("%{}{}", name, number);
  return names;
}

}  // namespace

std::vector<Mma> mma_forms(cuda::Capability capability) {
  using enum MmaElement;
  if (capability >= cuda::kAmpere) return {{int8, 16, 32}, {fp16, 16, 16}, {bf16, 16, 16}, {tf32, 16, 8}};
  if (capability >= cuda::kTuring) return {{int8, 8, 16}, {fp16, 16, 8}};
  if (capability >= cuda::kVolta) return {{fp16, 8, 4}};
  return {};
}

std::string_view mma_type_name(const Mma& mma) { return format_of(mma).name; }
std::string mma_kernel_name(const Mma& mma) { return fmt::format("mma_{}", format_of(mma).ptx); }

std::string mma_kernel_ptx(const Mma& mma) {
  const MmaFragments fragments(mma);
  const auto a = registers_named("a", fragments.a_registers());
  const auto minus_a = registers_named("minus_a", fragments.a_registers());
  const auto b = registers_named("b", fragments.b_registers());
  const auto c = registers_named("c", fragments.c_registers());

  std::string loads;
  std::size_t bytes = 0;
  for (const auto& operand : {a, minus_a, b, c}) {
    for (const std::string& name : operand) {
      loads += fmt::format("  ld.global.u32 {}, [%at+{}];\n", name, bytes);
      bytes += sizeof(std::uint64_t);
    }
  }
  const std::string instruction =
      fmt::format("mma.sync.aligned.m{0}n8k{1}.row.col.{2}.{3}.{3}.{2}", mma.m, mma.k,
                  mma.element == MmaElement::int8 ? "s32" : "f32", format_of(mma).ptx);
  std::string step;
  int place = 0;
  for (const auto& factor : {a, minus_a}) {
    step += fmt::format("  {} {{{}}}, {{{}}}, {{{}}}, {{{}}};\n", instruction, fmt::join(c, ", "),
                        fmt::join(factor, ", "), fmt::join(b, ", "), fmt::join(c, ", "));
    for (const std::string& result : c)
      step += fmt::format("  mad.wide.u32 %sum, {}, {}, %sum;\n", result, weight_of_result(place++));
  }
  return fmt::format(kMmaKernel, fmt::arg("name", mma_kernel_name(mma)), fmt::arg("input_bytes", bytes),
                     fmt::arg("loads", loads), fmt::arg("step", step));
}

MmaProblem draw_mma_problem(const Mma& mma, Random& random) {
  const MmaFragments fragments(mma);
  const MmaMatrices drawn = draw_matrices(mma, random);
  const auto at = [](const WholeMatrix& matrix, MmaFragments::Cell cell) {
    return matrix[cell.row][cell.column];
  };
  MmaProblem problem;
  const auto add_factor = [&](int registers, const auto& value_of) {
    for (int element = 0; element < registers * fragments.per_register(); ++element) {
      const int shift = element % fragments.per_register() * format_of(mma).bits;
      if (shift == 0) problem.inputs.push_back(0);
      problem.inputs.back() |= factor_bits(mma, value_of(element)) << shift;
    }
  };
  for (int lane = 0; lane < kWarpThreads; ++lane) {
    for (const int sign : {1, -1})
      add_factor(fragments.a_registers(), [&](int i) { return sign * at(drawn.a, fragments.of_a(lane, i)); });
    add_factor(fragments.b_registers(), [&](int i) { return at(drawn.b, fragments.of_b(lane, i)); });
    for (int i = 0; i < fragments.c_registers(); ++i) {
      const std::uint64_t c = sum_bits(mma, at(drawn.c, fragments.of_c(lane, i)));
      const std::uint64_t d = sum_bits(mma, at(drawn.d, fragments.of_c(lane, i)));
      problem.inputs.push_back(c);
      problem.answers_per_step[lane] +=
          d * weight_of_result(i) + c * weight_of_result(fragments.c_registers() + i);
    }
  }
  return problem;
}

}  // namespace quoin::inline gpu
