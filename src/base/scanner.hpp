#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/text.hpp"

namespace quoin::inline base {

// A number that is not negative, as it was written: 0.1 stays a tenth, which no double can.
struct Decimal {
  std::int64_t digits = 0;
  int exponent = 0;  // Of ten.

  // The number times `scale`, rounded up. Stops at kHuge, so that a few results can be added safely.
  [[nodiscard]] std::int64_t times(std::int64_t scale) const;
  [[nodiscard]] bool is_whole() const;

  static constexpr std::int64_t kHuge = std::int64_t{1} << 60;
};

// Takes pieces off the front of a text. A call that finds nothing takes nothing.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(trim(text)) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  bool take(char letter) {
    if (!rest_.starts_with(letter)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  std::string_view take_word();                         // Letters, and the blanks around them.
  std::optional<int> take_digits(int least, int most);  // So many of them, and at most nine.
  std::optional<Decimal> take_decimal();                // 12, 1.5, .5 or 1e3

 private:
  int take_exponent();

  std::string_view rest_;
};

}  // namespace quoin::inline base
