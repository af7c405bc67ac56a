#pragma once

#include "exec/posix.hpp"
#include "net/event_loop.hpp"
#include "server/store.hpp"

namespace quoin::server {

// Bounds the store, by forgetting ended jobs a few at a time.
class HistoryPruner {
 public:
  static constexpr std::int64_t kMostJobs = 1'000'000;

  HistoryPruner(EventLoop& loop, Store& store, Duration kept_for)
      : loop_(loop), store_(store), kept_for_(kept_for) {
    forget_some();
  }

 private:
  void forget_some() {
    bool more = false;
    try {
      more = store_.forget_old_jobs(wall_clock_now() - kept_for_, kMostJobs);
    } catch (const StoreError&) {  // NOLINT(bugprone-empty-catch): the controller tells of a full disk.
    }
    next_ = loop_.after(more ? Duration(100ms) : Duration(10min), [this] { forget_some(); });
  }

  EventLoop& loop_;
  Store& store_;
  Duration kept_for_;
  Subscription next_;
};

}  // namespace quoin::server
