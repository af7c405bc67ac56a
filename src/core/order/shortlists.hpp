#pragma once

#include <map>

#include "core/order/order_key.hpp"

namespace quoin::core::inline order {

// For each size with many lanes, their heads in the order that they last had. Users' and queues' shares move
// all the time, so a pass would otherwise have to look at every lane. They are put in order again once the
// passes since have earned it, which keeps the cost of a pass the same however many jobs wait.
class Shortlists {
 public:
  using Heads = std::map<OrderKey, Ticket>;  // Some may no longer be heads.

  // Call before each Line is made.
  void update(const View& view, std::span<const Ticket> new_heads);
  // Null for a size with few lanes.
  [[nodiscard]] Heads* find(const SizeKey& size);

 private:
  static constexpr std::size_t kLanesEarnedInAPass = 8;

  struct Shortlist {
    Heads heads;
    std::size_t earned = 0;  // In lanes.
  };

  std::map<SizeKey, Shortlist> by_size_;
};

}  // namespace quoin::core::inline order
