#pragma once

#include <fmt/core.h>
#include <tl/expected.hpp>

#include <cstdint>
#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace quoin::inline base {

// A value, or the cause of its absence in a user's words. The caller adds where it happened.
template <typename T>
using Result = tl::expected<T, std::string>;

template <typename... Args>
tl::unexpected<std::string> failure(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected(fmt::format(format, std::forward<Args>(args)...));
}

// Bad usage or input, which exits with status 2. Any other exception exits with 1.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause) : std::runtime_error(cause) {}
  InputError(std::string_view file, std::int64_t line, std::string_view cause)
      : std::runtime_error(fmt::format("{}:{}: {}", file, line, cause)) {}
};

// The value, or an InputError that reads "`where`: cause".
template <typename T>
T or_input_error(Result<T> result, std::string_view where) {
  if (!result) throw InputError(fmt::format("{}: {}", where, result.error()));
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

[[noreturn]] void abort_on_bug(const char* broken, std::source_location where);

// For our own bugs, in every build. The world's faults are errors instead.
inline void ensure(bool holds, const char* claim,
                   std::source_location where = std::source_location::current()) {
  if (!holds) abort_on_bug(claim, where);
}

}  // namespace quoin::inline base
