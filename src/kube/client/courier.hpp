#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "kube/client/connections.hpp"
#include "kube/client/credentials.hpp"

namespace quoin {

// Decides which request goes when, on a thread of its own, so that bindings flow while the loop plans.
// Its methods are for the loop's thread, and its callbacks come there in batches. Own it by a shared_ptr.
class KubeCourier : public std::enable_shared_from_this<KubeCourier> {
 public:
  using Id = KubeConnections::Id;

  struct Listener {
    std::function<void(const KubeReply&)> done;
    std::function<void(std::string_view)> piece;  // If set, the reply is a stream.
  };

  // Throws InputError if the first credential cannot be had.
  KubeCourier(EventLoop& loop, const KubeAccess& access, bool read_only);

  Id send(KubeRequest request, Listener listener);
  void cancel(Id id);
  void allow_writes_until(KubeClock::time_point deadline) { writes_until_ = deadline; }

 private:
  struct Errand {
    KubeRequest request;
    bool streams = false;
    bool was_unauthorized = false;
    KubeCredentials::Shared credential;
    KubeClock::time_point rests_until;
  };
  using Errands = std::map<Id, Errand>;  // In the order of sending.

  struct Lane {
    int width;
    Duration spacing{};
    int under_way = 0;
    KubeClock::time_point opens_at;
    Errands waiting;
    Errands throttled;  // Each keeps its place in the lane, which so narrows to what the server allows.
  };

  struct Arrival {
    Id id;
    std::string piece;
    std::optional<KubeReply> reply;
  };

  // On the loop's thread.
  void deliver();
  void keep_loop_running();

  // On the courier's.
  void run(const std::stop_token& stop);
  void take_orders();
  KubeClock::time_point dispatch(Lane& lane, const std::stop_token& stop);
  void start(Errands::node_type errand, const std::stop_token& stop);
  void finish(KubeConnections::Finished finished);
  void answer(Id id, KubeReply reply);
  bool take_piece(Id id, std::string_view piece);
  KubeClock::time_point hand_over();
  Lane& lane_of(const KubeRequest& request);

  EventLoop& loop_;
  const bool read_only_;

  // The loop's.
  Id last_id_ = 0;
  std::unordered_map<Id, Listener> listeners_;
  Subscription keep_running_;

  // Shared.
  std::atomic<KubeClock::time_point> writes_until_ = KubeClock::time_point::max();
  std::mutex mutex_;
  Errands ordered_;
  std::vector<Id> cancelled_;
  std::vector<Arrival> arrivals_;
  std::size_t streamed_bytes_ = 0;  // In arrivals_.
  bool delivery_posted_ = false;
  bool has_room_again_ = false;

  // The courier's.
  KubeCredentials credentials_;
  KubeConnections connections_;
  Lane express_{.width = 64};
  Lane urgent_{.width = 8};  // The API server binds no faster with more.
  Lane leisurely_{.width = 4, .spacing = 50ms};
  Errands under_way_;
  KubeClock::time_point next_delivery_;

  std::jthread thread_;  // Last, so that it ends first.
};

}  // namespace quoin
