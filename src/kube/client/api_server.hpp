#pragma once

#include <boost/json/object.hpp>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "net/event_loop.hpp"

namespace quoin::kube::inline client {

class RequestQueue;

using KubeLog = std::function<void(const std::string&)>;
using KubeClock = std::chrono::steady_clock;

struct KubeRequest {
  std::string method;
  std::string path;  // With its query.
  std::string body;
  std::string content_type = "application/json";
  bool urgent = true;  // The others wait behind these, and are sent at a low rate.
  // For the Lease and for watches: it waits for nothing, not even throttling or the right to write.
  bool express = false;
  Duration timeout = 60s;  // From when it is sent.
};

struct KubeReply {
  int status = 0;    // 0: no answer came, so the request may or may not have had its effect.
  std::string body;  // If `status` is 0, the cause.

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
  [[nodiscard]] std::string message() const;  // Of a Status, or else the text.
};

// Keeps its owner in step with every object of one kind. An object may be put again unchanged.
// Its memory is reused after `put`, so a copy that is kept must be given storage of its own.
struct KubeWatch {
  std::string path;       // Of the collection, with any selector.
  bool optional = false;  // If it is not installed, or may not be read, it counts as empty meanwhile.
  std::function<void(const boost::json::object&)> put;
  std::function<void(const std::string& uid)> erase;  // A deleted object's last state is put first.
  Task on_listed;                                     // Once, after the first whole list.
};

// A Kubernetes API server. Every callback comes on the loop's thread, and never from within a call.
class ApiServer {
 public:
  struct Options {
    std::optional<std::string> kubeconfig;  // Unset: $KUBECONFIG, the pod's own account, or ~/.kube/config.
    std::optional<std::string> context;
    bool read_only = false;  // Then only a GET is ever sent.
    KubeLog log = [](const std::string&) {};
  };

  // Throws InputError if there are no credentials to be found.
  ApiServer(EventLoop& loop, Options options);
  ApiServer(const ApiServer&) = delete;
  ApiServer& operator=(const ApiServer&) = delete;

  // A throttled request is retried, and so is a 401, once, with fresh credentials. Any other status is
  // returned, including a disruption budget's 429. Urgent requests go out in order, several at a time. If a
  // kept connection breaks, a request may arrive twice, and the second reply is returned.
  void send(KubeRequest request, std::function<void(const KubeReply&)> done);
  // Lists and watches, across dropped connections, 410 and restarts of the server.
  [[nodiscard]] Subscription watch(KubeWatch watch);
  // After this moment a write is refused, even one that is already queued. An Election keeps it up to date.
  void allow_writes_until(KubeClock::time_point deadline);

  [[nodiscard]] const std::string& own_namespace() const { return own_namespace_; }

 private:
  EventLoop& loop_;
  KubeLog log_;
  std::string own_namespace_;
  std::shared_ptr<RequestQueue> requests_;
};

}  // namespace quoin::kube::inline client
