#pragma once

#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "base/time.hpp"

namespace quoin::sim {

// Future events, soonest first. Those at the same time are ordered by their value.
template <typename Item>
class EventQueue {
 public:
  using Entry = std::pair<Time, Item>;

  void add(Time time, Item item) { entries_.emplace(time, std::move(item)); }
  [[nodiscard]] Time next() const { return entries_.empty() ? kNever : entries_.top().first; }
  [[nodiscard]] const Item& first() const { return entries_.top().second; }

  Entry take() {
    Entry entry = entries_.top();
    entries_.pop();
    return entry;
  }

 private:
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> entries_;
};

}  // namespace quoin::sim
