#include "gpu/polled_source.hpp"

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>
#include <utility>

namespace quoin::inline gpu {
namespace {

constexpr Duration kPatienceWithPolls = 100ms;
constexpr std::size_t kMostWaitingXids = 4096;

// Signals are for the thread that handles them.
void block_signals_in_this_thread() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

}  // namespace

Time reading_time() {
  using std::chrono::steady_clock;
  static const auto origin =
      std::chrono::system_clock::now().time_since_epoch() - steady_clock::now().time_since_epoch();
  return Time(std::chrono::floor<Duration>(origin + steady_clock::now().time_since_epoch()));
}

struct PolledSource::Inbox {
  void add(SensorNews fresh) {
    for (CardReading& reading : fresh.readings) {
      std::erase_if(news.readings, [&](const CardReading& older) { return older.uuid == reading.uuid; });
      news.readings.push_back(std::move(reading));
    }
    if (news.xids.size() < kMostWaitingXids)
      news.xids.insert(news.xids.end(), fresh.xids.begin(), fresh.xids.end());
  }

  void fill(const Poll& poll, Duration every) {
    for (auto due = std::chrono::steady_clock::now();;) {
      SensorNews fresh = poll(reading_time());
      due = std::max(due + every, std::chrono::steady_clock::now() + every / 2);
      std::unique_lock lock(mutex);
      add(std::move(fresh));
      if (changed.wait_until(lock, due, [this] { return closed; })) return;
    }
  }

  std::mutex mutex;  // Never held during a poll.
  std::condition_variable changed;
  SensorNews news;
  int threads = 0;
  bool closed = false;
};

PolledSource::PolledSource() : inbox_(std::make_shared<Inbox>()) {}

PolledSource::~PolledSource() {
  std::unique_lock lock(inbox_->mutex);
  inbox_->closed = true;
  inbox_->changed.notify_all();
  inbox_->changed.wait_for(lock, kPatienceWithPolls, [this] { return inbox_->threads == 0; });
}

void PolledSource::repeat(Poll poll, Duration every) {
  const std::scoped_lock counting(inbox_->mutex);
  std::thread([inbox = inbox_, own_poll = std::move(poll), every]() mutable {
    block_signals_in_this_thread();
    inbox->fill(own_poll, every);
    own_poll = nullptr;  // Letting go of the driver can hang too.
    const std::scoped_lock lock(inbox->mutex);
    --inbox->threads;
    inbox->changed.notify_all();
  }).detach();
  ++inbox_->threads;
}

SensorNews PolledSource::take_news() {
  const std::scoped_lock lock(inbox_->mutex);
  return std::exchange(inbox_->news, {});
}

}  // namespace quoin::inline gpu
