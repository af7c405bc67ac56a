#pragma once

#include <chrono>
#include <mutex>
#include <vector>

namespace quoin::cli {

// A bar on standard error, shown only on a terminal and only once the work has lasted half a second.
class ProgressBar {
 public:
  explicit ProgressBar(std::size_t tasks);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // May be called from any thread.
  void report(std::size_t task, double share_done);

 private:
  std::mutex mutex_;
  std::vector<double> shares_;
  std::chrono::steady_clock::time_point next_draw_;
  bool drawn_ = false;
};

}  // namespace quoin::cli
