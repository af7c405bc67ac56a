#pragma once

#include <future>
#include <optional>
#include <thread>
#include <utility>

#include "base/time.hpp"

namespace quoin::cli::inline doctor {

// Runs work that may hang on a detached thread, so the work must own all that it uses.
template <typename Value>
class TimedTask {
 public:
  template <typename Work>
  TimedTask(Duration patience, Work work) : deadline_(std::chrono::steady_clock::now() + patience) {
    std::packaged_task<Value()> task(std::move(work));
    value_ = task.get_future();
    std::thread(std::move(task)).detach();
  }

  // Unset if it is late.
  std::optional<Value> await() {
    if (value_.wait_until(deadline_) != std::future_status::ready) return std::nullopt;
    return value_.get();
  }

 private:
  std::chrono::steady_clock::time_point deadline_;
  std::future<Value> value_;
};

}  // namespace quoin::cli::inline doctor
