#include "cli/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <numeric>

namespace quoin::cli {

using namespace std::chrono_literals;

ProgressBar::ProgressBar(std::size_t tasks)
    : shares_(tasks), next_draw_(std::chrono::steady_clock::now() + 500ms) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs("\r\x1b[K", stderr);
}

void ProgressBar::report(std::size_t task, double share_done) {
  constexpr int kWidth = 40;
  const std::scoped_lock lock(mutex_);
  shares_[task] = share_done;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_ || isatty(STDERR_FILENO) == 0) return;
  next_draw_ = now + 100ms;
  drawn_ = true;
  const double share =
      std::accumulate(shares_.begin(), shares_.end(), 0.0) / static_cast<double>(shares_.size());
  const std::string filled(static_cast<std::size_t>(share * kWidth), '#');
  fmt::print(stderr, "\rreplaying [{:<{}}] {:3.0f}%", filled, kWidth, 100 * share);
}

}  // namespace quoin::cli
