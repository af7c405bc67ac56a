#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace quoin::inline base {

// Names one thing of one kind. A job's id cannot be passed for a node's.
template <typename Kind, typename Number = std::uint32_t>
class Id {
 public:
  constexpr Id() = default;
  constexpr explicit Id(std::size_t value) : value_(static_cast<Number>(value)) {}

  [[nodiscard]] constexpr Number value() const { return value_; }
  constexpr auto operator<=>(const Id&) const = default;

 private:
  Number value_ = 0;
};

}  // namespace quoin::inline base

template <typename Kind, typename Number>
struct std::hash<quoin::Id<Kind, Number>> {
  std::size_t operator()(quoin::Id<Kind, Number> id) const noexcept { return id.value(); }
};
