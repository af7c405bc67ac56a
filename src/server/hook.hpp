#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/error.hpp"
#include "base/time.hpp"
#include "live/job_notice.hpp"
#include "live/job_status.hpp"

namespace quoin::server {

struct HookLimits {
  Duration timeout = 30s;  // For one event.
  std::size_t backlog = 10'000;
  Duration drain_timeout = 2s;  // For all that is left when the server stops.
};

// Runs a site's program once for each event, in order. It has a thread of its own, since even starting a
// program can hang, as when its file server is down.
class Hook {
 public:
  using Complain = std::function<void(const std::string& line)>;

  // `complain` is called on the hook's thread. Throws InputError if the program cannot be executed.
  Hook(const std::string& program, Complain complain, HookLimits limits = {});
  Hook(const Hook&) = delete;
  Hook& operator=(const Hook&) = delete;
  ~Hook();

  // Returns at once. The event is dropped if the backlog is full.
  void send(std::string event);

 private:
  using Clock = std::chrono::steady_clock;

  void work();
  std::optional<std::string> next_event();
  Result<void> run(const std::string& event);
  Clock::time_point last_moment();

  std::string program_;
  Complain complain_;
  HookLimits limits_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> backlog_;
  std::size_t dropped_ = 0;  // Since the last complaint.
  std::optional<Clock::time_point> leave_by_;
  std::thread worker_;
};

// One line of JSON. It has neither the job's command nor its environment, which may hold secrets.
std::string hook_event(const JobNotice& notice, const JobStatus& status, Time now);

}  // namespace quoin::server
