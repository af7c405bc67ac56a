#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "kube/client/connections.hpp"
#include "kube/client/credentials.hpp"

namespace quoin::kube::inline client {

// Decides which request goes when, on a thread of its own, so that bindings flow while the loop plans.
// Its methods are for the loop's thread, and its callbacks come there in batches. Own it by a shared_ptr.
class RequestQueue : public std::enable_shared_from_this<RequestQueue> {
 public:
  using Id = KubeConnections::Id;

  struct Listener {
    std::function<void(const KubeReply&)> done;
    std::function<void(std::string_view)> piece;  // If set, the reply is a stream.
  };

  // Throws InputError if the first credential cannot be had.
  RequestQueue(EventLoop& loop, const KubeAccess& access, bool read_only);

  Id send(KubeRequest request, Listener listener);
  void cancel(Id id);
  void allow_writes_until(KubeClock::time_point deadline) { writes_until_ = deadline; }

 private:
  struct QueuedRequest {
    KubeRequest request;
    bool streams = false;
    bool was_unauthorized = false;
    KubeCredentials::Shared credential;
    KubeClock::time_point rests_until;
  };
  using QueuedRequests = std::map<Id, QueuedRequest>;  // In the order of sending.

  struct PriorityLevel {
    int width;
    Duration spacing{};
    int under_way = 0;
    KubeClock::time_point opens_at;
    QueuedRequests waiting;
    QueuedRequests throttled;  // They count as in flight, so concurrency drops to what the server allows.
  };

  struct Arrival {
    Id id;
    std::string piece;
    std::optional<KubeReply> reply;
  };

  // Called on the loop's thread.
  void deliver();
  void keep_loop_running();

  // Called on the queue's thread.
  void run(const std::stop_token& stop);
  void take_orders();
  KubeClock::time_point dispatch(PriorityLevel& level, const std::stop_token& stop);
  void start(QueuedRequests::node_type queued, const std::stop_token& stop);
  void finish(KubeConnections::Finished finished);
  void answer(Id id, KubeReply reply);
  bool take_piece(Id id, std::string_view piece);
  KubeClock::time_point hand_over();
  PriorityLevel& level_of(const KubeRequest& request);

  EventLoop& loop_;
  const bool read_only_;

  // Used only on the loop's thread.
  Id last_id_ = 0;
  std::unordered_map<Id, Listener> listeners_;
  Subscription keep_running_;

  // Shared.
  std::atomic<KubeClock::time_point> writes_until_ = KubeClock::time_point::max();
  std::mutex mutex_;
  QueuedRequests ordered_;
  std::vector<Id> cancelled_;
  std::vector<Arrival> arrivals_;
  std::size_t streamed_bytes_ = 0;  // In arrivals_.
  bool delivery_posted_ = false;
  bool has_room_again_ = false;

  // Used only on the queue's thread.
  KubeCredentials credentials_;
  KubeConnections connections_;
  PriorityLevel express_{.width = 64};
  PriorityLevel urgent_{.width = 8};  // The API server binds no faster with more.
  PriorityLevel background_{.width = 4, .spacing = 50ms};
  QueuedRequests under_way_;
  KubeClock::time_point next_delivery_;

  std::jthread thread_;  // Last, so that it ends first.
};

}  // namespace quoin::kube::inline client
