#pragma once

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>

#include <random>

#include "kube/client/request_queue.hpp"

namespace quoin::kube::inline client {

// Lists one collection, then follows its changes, and lists it again whenever some may have been missed.
class KubeWatcher : public std::enable_shared_from_this<KubeWatcher> {
 public:
  KubeWatcher(EventLoop& loop, std::weak_ptr<RequestQueue> requests, KubeWatch watch, KubeLog log);

  void list();
  void stop();  // Also from within a callback.

 private:
  struct Known {
    std::string uid;
    int listing = 0;  // The last in which it was seen.
  };

  void ask_for_page(std::string_view continuation);
  void on_page(const KubeReply& reply);
  void on_list_refused(const KubeReply& reply);
  void finish_listing();

  void follow();
  void on_piece(std::string_view piece);
  void on_event(std::string_view line);
  void on_stream_end(const KubeReply& reply);

  void put(const boost::json::value& object, bool deleted);
  void erase(const std::string& uid) const;

  void ask(const std::string& query, bool streams);
  void hang_up();
  void renew_memory();
  void try_again(const KubeReply& failure);
  void go_on_after(Duration pause);
  boost::json::value parse(std::string_view text);  // Valid until the next call.

  EventLoop& loop_;
  std::weak_ptr<RequestQueue> requests_;
  KubeWatch watch_;
  KubeLog log_;
  bool stopped_ = false;

  std::unordered_map<std::string, Known> known_;  // By namespace and name.
  int listing_ = 0;
  std::string version_;  // To follow from. Empty while a list is needed.

  std::optional<RequestQueue::Id> request_;
  KubeClock::time_point asked_at_;
  bool heard_ = false;  // Whether anything has arrived on this stream.
  std::string unfinished_line_;
  Subscription timer_;
  int failures_ = 0;  // In a row.
  std::optional<int> logged_status_;
  std::minstd_rand jitter_{std::random_device()()};

  std::vector<unsigned char> buffer_;
  std::optional<boost::json::monotonic_resource> memory_;
  boost::json::parser parser_;
};

}  // namespace quoin::kube::inline client
