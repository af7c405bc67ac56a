#include "net/uploads.hpp"

#include <utility>

namespace quoin::inline net {

Subscription Uploads::hold(std::size_t bytes, Task drop) {
  for (auto next = uploads_.begin(); next != uploads_.end() && held_ + bytes > most_bytes_;) {
    Upload& stalled = *next++;  // Dropping it may erase it.
    held_ -= std::exchange(stalled.bytes, 0);
    if (const Task task = std::exchange(stalled.drop, nullptr)) task();
  }
  held_ += bytes;
  const auto place = uploads_.insert(uploads_.end(), {bytes, std::move(drop)});
  return {&*place, [this, place](void*) {
            held_ -= place->bytes;
            uploads_.erase(place);
          }};
}

}  // namespace quoin::inline net
