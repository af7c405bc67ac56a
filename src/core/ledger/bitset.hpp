#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace quoin::core::inline ledger {

// A set of small numbers. A second level marks the words in use, so a search skips 4,096 numbers at a step.
class Bitset {
 public:
  static constexpr int kNone = 1 << 30;

  Bitset() = default;
  explicit Bitset(int size) : words_(word_of(size) + 1), used_words_(word_of(size) / 64 + 1) {}

  [[nodiscard]] bool contains(int item) const { return (words_[word_of(item)] & bit_of(item)) != 0; }

  // `other` must be of the same size.
  [[nodiscard]] bool intersects(const Bitset& other) const {
    for (std::size_t word = 0; word < words_.size(); ++word) {
      if ((words_[word] & other.words_[word]) != 0) return true;
    }
    return false;
  }

  void insert(int item) {
    words_[word_of(item)] |= bit_of(item);
    used_words_[word_of(item) / 64] |= bit_of(item / 64);
  }

  void erase(int item) {
    words_[word_of(item)] &= ~bit_of(item);
    if (words_[word_of(item)] == 0) used_words_[word_of(item) / 64] &= ~bit_of(item / 64);
  }

  // The least member that is at least `from`, or kNone.
  [[nodiscard]] int next(int from) const {
    if (word_of(from) >= words_.size()) return kNone;
    if (const std::uint64_t rest = words_[word_of(from)] >> (from % 64)) return from + std::countr_zero(rest);
    for (std::size_t word = word_of(from) + 1; word < words_.size(); word = (word / 64 + 1) * 64) {
      if (const std::uint64_t rest = used_words_[word / 64] >> (word % 64)) {
        word += std::countr_zero(rest);
        return static_cast<int>(word * 64) + std::countr_zero(words_[word]);
      }
    }
    return kNone;
  }

  // The same, among the members of `other` too, which must be of the same size. It may give up at `end`.
  [[nodiscard]] int next_shared_with(const Bitset& other, int from, int end) const {
    std::uint64_t wanted = ~(bit_of(from) - 1);
    const std::size_t last = std::min(word_of(end), words_.size() - 1);
    for (std::size_t word = word_of(from); word <= last; ++word, wanted = ~std::uint64_t{0}) {
      if (const std::uint64_t both = words_[word] & other.words_[word] & wanted)
        return static_cast<int>(word * 64) + std::countr_zero(both);
    }
    return kNone;
  }

 private:
  static std::size_t word_of(int item) { return static_cast<std::size_t>(item) / 64; }
  static std::uint64_t bit_of(int item) { return std::uint64_t{1} << (static_cast<unsigned>(item) % 64); }

  std::vector<std::uint64_t> words_;
  std::vector<std::uint64_t> used_words_;
};

}  // namespace quoin::core::inline ledger
