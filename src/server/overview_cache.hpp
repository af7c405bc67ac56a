#pragma once

#include <chrono>
#include <string>

namespace quoin {

class Controller;

// The overview as JSON, made at most once a second however many people watch.
class OverviewCache {
 public:
  const std::string& text(Controller& controller);

 private:
  std::string text_;
  std::chrono::steady_clock::time_point stale_at_;
};

}  // namespace quoin
