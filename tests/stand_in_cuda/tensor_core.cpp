#include "tensor_core.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <stdexcept>

namespace stand_in {

// What each bit of a lane's number, and of an element's, adds to the element's place in its matrix. These are
// the strides of CUTLASS's MMA_Traits, where A is m by k, B is 8 by k and C is m by 8, all column after
// column. Volta's form is four products, which lie kMatrixPlaces apart here.
struct Strides {
  std::vector<int> lane;
  std::vector<int> element;
};

struct MmaForm {
  int oldest_target;
  int m;
  int k;
  int bits;
  double (*decode)(std::uint32_t);
  Strides a, b, c;
};

namespace {

constexpr int kMatrixPlaces = 512;

double from_s8(std::uint32_t bits) { return static_cast<std::int8_t>(bits); }
double from_s32(std::uint32_t bits) { return static_cast<std::int32_t>(bits); }
double from_f32(std::uint32_t bits) { return std::bit_cast<float>(bits); }
double from_tf32(std::uint32_t bits) { return from_f32(bits >> 13 << 13); }
double from_bf16(std::uint32_t bits) { return from_f32(bits << 16); }

double from_f16(std::uint32_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  if (exponent == 31) return std::numeric_limits<double>::quiet_NaN();
  const double size = std::ldexp((bits & 1023) + (exponent == 0 ? 0 : 1024), std::max(exponent, 1) - 25);
  return (bits >> 15 & 1) == 0 ? size : -size;
}

const std::map<std::string, MmaForm>& mma_forms() {
  static const Strides quad_factor = {{1, 2, kMatrixPlaces, 2 * kMatrixPlaces, 4}, {8, 16}};
  static const Strides quad_sum = {{1, 16, kMatrixPlaces, 2 * kMatrixPlaces, 4}, {8, 2, 32}};
  static const Strides s8x8 = {{16, 32, 1, 2, 4}, {8}};
  static const Strides s8x16 = {{32, 64, 1, 2, 4}, {8, 16}};
  static const Strides s16x8 = {{32, 64, 1, 2, 4}, {16, 8}};
  static const Strides a_half = {{32, 64, 1, 2, 4}, {16, 8, 128}};
  static const Strides b_half = {{16, 32, 1, 2, 4}, {8, 64}};
  static const Strides a_tf32 = {{16, 32, 1, 2, 4}, {8, 64}};
  static const Strides b_tf32 = {{8, 16, 1, 2, 4}, {32}};
  static const Strides a_byte = {{64, 128, 1, 2, 4}, {16, 32, 8, 256}};
  static const Strides b_byte = {{32, 64, 1, 2, 4}, {8, 16, 128}};
  static const std::map<std::string, MmaForm> forms = {
      {"m8n8k4.row.col.f32.f16.f16.f32", {70, 8, 4, 16, from_f16, quad_factor, quad_factor, quad_sum}},
      {"m8n8k16.row.col.s32.s8.s8.s32", {75, 8, 16, 8, from_s8, s8x16, s8x16, s8x8}},
      {"m16n8k8.row.col.f32.f16.f16.f32", {75, 16, 8, 16, from_f16, s16x8, s8x8, s16x8}},
      {"m16n8k32.row.col.s32.s8.s8.s32", {80, 16, 32, 8, from_s8, a_byte, b_byte, s16x8}},
      {"m16n8k16.row.col.f32.f16.f16.f32", {80, 16, 16, 16, from_f16, a_half, b_half, s16x8}},
      {"m16n8k16.row.col.f32.bf16.bf16.f32", {80, 16, 16, 16, from_bf16, a_half, b_half, s16x8}},
      {"m16n8k8.row.col.f32.tf32.tf32.f32", {80, 16, 8, 32, from_tf32, a_tf32, b_tf32, s16x8}}};
  return forms;
}

int elements_of(const Strides& strides) { return 1 << strides.element.size(); }

int place_of(const Strides& strides, int lane, int element) {
  int place = 0;
  for (int bit = 0; bit < std::ssize(strides.lane); ++bit) place += (lane >> bit & 1) * strides.lane[bit];
  for (int bit = 0; bit < std::ssize(strides.element); ++bit)
    place += (element >> bit & 1) * strides.element[bit];
  return place;
}

// Reads one operand, whose registers start at `first`, and moves `first` past them.
std::vector<double> gather(const WarpRegisters& operands, int& first, const Strides& strides, int bits,
                           double (*decode)(std::uint32_t)) {
  std::vector<double> matrix(std::size_t{4} * kMatrixPlaces);
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int element = 0; element < elements_of(strides); ++element) {
      const std::uint32_t held = operands[lane].at(first + element * bits / 32);
      matrix[place_of(strides, lane, element)] = decode(held >> (element * bits % 32));
    }
  }
  first += elements_of(strides) * bits / 32;
  return matrix;
}

// Without .satfinite, it wraps.
std::uint32_t add_integers(const std::vector<double>& terms) {
  std::int64_t sum = 0;
  for (const double term : terms) sum += static_cast<std::int64_t>(term);
  return static_cast<std::uint32_t>(sum);
}

// The manual promises single precision, and leaves the rounding open. This is the coarsest that has been
// measured, the V100's (Fasi and others, "Numerical behavior of NVIDIA tensor cores"): each term is cut to
// the 24 bits of the largest. The sign of a zero is open too, so here it is the less likely one.
std::uint32_t add_floats(const std::vector<double>& terms) {
  double largest = std::numeric_limits<float>::min();
  for (const double term : terms) largest = std::max(largest, std::abs(term));
  const double last_bit = std::ldexp(1, std::ilogb(largest) - 23);
  double sum = 0;
  for (const double term : terms) sum += std::trunc(term / last_bit) * last_bit;
  return std::bit_cast<std::uint32_t>(sum == 0 ? -0.0F : static_cast<float>(sum));
}

}  // namespace

const MmaForm& find_mma(const std::string& instruction, int target) {
  const std::string prefix = "mma.sync.aligned.";
  const MmaForm& form = mma_forms().at(instruction.substr(prefix.size()));
  if (!instruction.starts_with(prefix) || target < form.oldest_target)
    throw std::invalid_argument(instruction);
  return form;
}

WarpRegisters multiply(const MmaForm& form, const WarpRegisters& operands) {
  const bool is_integer = form.decode == from_s8;
  int first = elements_of(form.c);
  const std::vector<double> a = gather(operands, first, form.a, form.bits, form.decode);
  const std::vector<double> b = gather(operands, first, form.b, form.bits, form.decode);
  const std::vector<double> c = gather(operands, first, form.c, 32, is_integer ? from_s32 : from_f32);
  if (first != std::ssize(operands[0])) throw std::invalid_argument("too many operands");

  WarpRegisters d;
  std::vector<double> terms(form.k + 1);
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int element = 0; element < elements_of(form.c); ++element) {
      const int place = place_of(form.c, lane, element);
      const int matrix = place / kMatrixPlaces * kMatrixPlaces;
      const int row = (place - matrix) % form.m;
      const int column = (place - matrix) / form.m;
      for (int k = 0; k < form.k; ++k) terms[k] = a[matrix + row + k * form.m] * b[matrix + column + k * 8];
      terms.back() = c[place];
      d[lane].push_back(is_integer ? add_integers(terms) : add_floats(terms));
    }
  }
  return d;
}

}  // namespace stand_in
