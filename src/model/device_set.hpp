#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace quoin::inline model {

constexpr int kMaxGpusPerNode = 64;

// Some of one node's GPUs, by their numbers from 0.
class DeviceSet {
 public:
  class Iterator {
   public:
    constexpr explicit Iterator(std::uint64_t rest) : rest_(rest) {}
    constexpr int operator*() const { return std::countr_zero(rest_); }
    constexpr void operator++() { rest_ &= rest_ - 1; }
    constexpr bool operator==(const Iterator&) const = default;

   private:
    std::uint64_t rest_;
  };

  constexpr DeviceSet() = default;
  constexpr DeviceSet(std::initializer_list<int> devices) {
    for (const int device : devices) insert(device);
  }
  static constexpr DeviceSet from_bits(std::uint64_t bits) {
    DeviceSet set;
    set.bits_ = bits;
    return set;
  }
  // Devices 0 to count - 1.
  static constexpr DeviceSet first(int count) {
    return from_bits(count >= kMaxGpusPerNode ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1);
  }

  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }
  [[nodiscard]] constexpr int size() const { return std::popcount(bits_); }
  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }
  [[nodiscard]] constexpr bool contains(int device) const { return ((bits_ >> device) & 1) != 0; }
  [[nodiscard]] constexpr Iterator begin() const { return Iterator(bits_); }
  [[nodiscard]] static constexpr Iterator end() { return Iterator(0); }

  // Its `count` lowest devices, or all of them if it has fewer.
  [[nodiscard]] constexpr DeviceSet lowest(int count) const {
    std::uint64_t rest = bits_;
    for (; count > 0 && rest != 0; --count) rest &= rest - 1;
    return from_bits(bits_ & ~rest);
  }

  constexpr void insert(int device) { bits_ |= std::uint64_t{1} << device; }
  constexpr void erase(int device) { bits_ &= ~(std::uint64_t{1} << device); }
  constexpr DeviceSet operator|(DeviceSet other) const { return from_bits(bits_ | other.bits_); }
  constexpr DeviceSet operator&(DeviceSet other) const { return from_bits(bits_ & other.bits_); }
  constexpr DeviceSet operator-(DeviceSet other) const { return from_bits(bits_ & ~other.bits_); }
  constexpr auto operator<=>(const DeviceSet&) const = default;

 private:
  std::uint64_t bits_ = 0;
};

inline std::string join(DeviceSet devices, std::string_view separator) {
  std::string text;
  for (const int device : devices) {
    if (!text.empty()) text += separator;
    text += std::to_string(device);
  }
  return text;
}

}  // namespace quoin::inline model
