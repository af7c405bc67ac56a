#pragma once

#include <cstdint>
#include <string_view>

namespace quoin::core::inline learned {

// A hash that is the same on every machine, for keys that go into snapshots.
class Fingerprint {
 public:
  [[nodiscard]] constexpr Fingerprint with(std::int64_t number) const {
    Fingerprint next;
    next.value_ = (value_ ^ static_cast<std::uint64_t>(number)) * 0x9e3779b97f4a7c15;
    next.value_ ^= next.value_ >> 32;
    return next;
  }
  [[nodiscard]] constexpr Fingerprint with(std::string_view text) const {
    Fingerprint next = with(static_cast<std::int64_t>(text.size()));
    for (const char letter : text) next = next.with(static_cast<unsigned char>(letter));
    return next;
  }

  [[nodiscard]] constexpr std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0x243f6a8885a308d3;
};

}  // namespace quoin::core::inline learned
