#pragma once

#include <functional>
#include <future>
#include <thread>
#include <utility>

#include "net/event_loop.hpp"

namespace quoin::agent::inline health {

// Does work that may block on a thread of its own, and hands the outcome to the loop. Destroying it asks the
// work to stop, and waits for that.
template <typename Outcome>
class BackgroundTask {
 public:
  using Work = std::function<Outcome(std::stop_token)>;
  using Done = std::function<void(Outcome)>;  // It may destroy the task.

  BackgroundTask(EventLoop& loop, Work work, Done done) : loop_(loop), done_(std::move(done)) {
    std::packaged_task<Outcome(std::stop_token)> task(std::move(work));
    outcome_ = task.get_future();
    thread_ = std::jthread(std::move(task));
    look();
  }
  BackgroundTask(const BackgroundTask&) = delete;
  BackgroundTask& operator=(const BackgroundTask&) = delete;

  void request_stop() { thread_.request_stop(); }  // The outcome still comes.

 private:
  void look() {
    next_look_ = loop_.after(50ms, [this] {
      if (outcome_.wait_for(0s) != std::future_status::ready) return look();
      std::exchange(done_, nullptr)(outcome_.get());
    });
  }

  EventLoop& loop_;
  Done done_;
  std::future<Outcome> outcome_;
  std::jthread thread_;
  Subscription next_look_;
};

}  // namespace quoin::agent::inline health
