#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "base/time.hpp"
#include "net/http.hpp"

namespace quoin::inline net {

using Task = std::function<void()>;

// Keeps a timer, a watch or a listener alive. Once it is dropped, its task is never called.
using Subscription = std::shared_ptr<void>;

// Runs tasks one at a time, on the thread that calls run(). It must outlive its subscriptions.
class EventLoop {
 public:
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  // Returns after stop(), or throws what a task threw.
  void run();
  void stop();  // Any thread may call this.

  // Runs the task after those that are ready now.
  void post(Task task);

  // Each of these calls its task at most once.
  [[nodiscard]] Subscription after(Duration delay, Task task);
  [[nodiscard]] Subscription when_readable(int owned_descriptor, Task task);
  [[nodiscard]] Subscription when_signalled(int signal, Task task);

  // Asio's side, for the sockets of this folder.
  struct Context;
  [[nodiscard]] Context& context() { return *context_; }

 private:
  std::unique_ptr<Context> context_;
};

}  // namespace quoin::inline net
