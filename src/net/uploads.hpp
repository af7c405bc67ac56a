#pragma once

#include <list>

#include "net/event_loop.hpp"

namespace quoin::inline net {

// Bounds the memory of requests that are still arriving. Room is made by dropping those that have been silent
// for longest, so stalled callers keep nobody out.
class Uploads {
 public:
  explicit Uploads(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  // Counts `bytes` for as long as the subscription lives, so take a new one whenever more arrives. If a later
  // upload needs the room, `drop` is called and must free it. This must outlive its subscriptions.
  [[nodiscard]] Subscription hold(std::size_t bytes, Task drop);

 private:
  struct Upload {
    std::size_t bytes = 0;
    Task drop;
  };

  std::size_t most_bytes_;
  std::size_t held_ = 0;
  std::list<Upload> uploads_;  // The oldest first.
};

}  // namespace quoin::inline net
