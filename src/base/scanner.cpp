#include "base/scanner.hpp"

#include <algorithm>

namespace quoin::inline base {

std::int64_t Decimal::times(std::int64_t scale) const {
  __extension__ using Wide = __int128;
  Wide value = Wide{digits} * scale;
  for (int left = exponent; left > 0 && value < kHuge; --left) value *= 10;
  for (int left = exponent; left < 0; ++left) value = (value + 9) / 10;
  return static_cast<std::int64_t>(std::min<Wide>(value, kHuge));
}

bool Decimal::is_whole() const {
  std::int64_t rest = digits;
  for (int left = exponent; left < 0; ++left, rest /= 10) {
    if (rest % 10 != 0) return false;
  }
  return true;
}

std::string_view Scanner::take_word() {
  rest_ = trim(rest_);
  const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_letter));
  rest_ = trim(rest_.substr(word.size()));
  return word;
}

std::optional<int> Scanner::take_digits(int least, int most) {
  int value = 0;
  int count = 0;
  for (; count < most && count < std::ssize(rest_) && is_digit(rest_[count]); ++count) {
    value = value * 10 + (rest_[count] - '0');
  }
  if (count < least) return std::nullopt;
  rest_.remove_prefix(count);
  return value;
}

std::optional<Decimal> Scanner::take_decimal() {
  constexpr std::int64_t kFull = 100'000'000'000'000'000;  // One more digit might not fit.
  Decimal number;
  bool after_point = false;
  bool any_digit = false;
  bool lost_digits = false;
  std::size_t length = 0;
  for (; length < rest_.size(); ++length) {
    const char letter = rest_[length];
    if (letter == '.' && !after_point) {
      after_point = true;
      continue;
    }
    if (!is_digit(letter)) break;
    any_digit = true;
    if (number.digits < kFull) {
      number.digits = number.digits * 10 + (letter - '0');
      number.exponent -= after_point ? 1 : 0;
    } else {
      lost_digits = lost_digits || letter != '0';
      number.exponent += after_point ? 0 : 1;
    }
  }
  if (!any_digit) return std::nullopt;
  rest_.remove_prefix(length);
  number.digits += lost_digits ? 1 : 0;
  number.exponent += take_exponent();
  return number;
}

int Scanner::take_exponent() {
  Scanner ahead = *this;
  if (!ahead.take('e') && !ahead.take('E')) return 0;
  const bool negative = !ahead.take('+') && ahead.take('-');
  const std::optional<int> size = ahead.take_digits(1, 3);
  if (!size) return 0;
  *this = ahead;
  return negative ? -*size : *size;
}

}  // namespace quoin::inline base
