#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/error.hpp"

namespace quoin::inline config {

// A member of `Owner`, as files and flags name and spell it.
template <typename Owner>
struct SpelledField {
  std::string_view name;        // As a column: time_limit. Its flag is --time-limit.
  std::string_view value_name;  // For help: SPAN
  std::string_view help;
  Result<void> (*set)(Owner& owner, std::string_view text);
  std::string (*get)(const Owner& owner);  // As `set` reads it. Empty at its default.

  // `Spelling` is like those of config/spelling.hpp.
  template <auto member, typename Spelling>
  static constexpr SpelledField of(std::string_view name, std::string_view value_name = {},
                                   std::string_view help = {}) {
    return {name, value_name, help,
            [](Owner& owner, std::string_view text) {
              return Spelling::read(text).map([&](auto value) { owner.*member = std::move(value); });
            },
            [](const Owner& owner) {
              static const Owner defaults;
              return owner.*member == defaults.*member ? std::string() : Spelling::write(owner.*member);
            }};
  }
};

}  // namespace quoin::inline config
