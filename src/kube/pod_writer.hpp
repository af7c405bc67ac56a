#pragma once

#include <deque>
#include <functional>
#include <string>

#include "base/error.hpp"
#include "kube/cache/objects.hpp"
#include "kube/client/api_server.hpp"

namespace quoin::kube {

// Binds and evicts pods. Few requests are in flight at once, so that writes stop soon after the lease is
// lost.
class PodWriter {
 public:
  using OnRefused = std::function<void(const std::string& cause)>;

  PodWriter(EventLoop& loop, ApiServer& api, std::function<bool()> leads);

  // `wanted` is checked just before the request is sent. `on_refused` is called only once the pod is known to
  // be unbound; a pod that is bound or gone is reported by the watch.
  void bind(const KubePod& pod, const std::string& node, std::function<bool()> wanted, OnRefused on_refused);
  void evict(const KubePod& pod, OnRefused on_refused);

 private:
  struct Write {
    bool is_binding = false;
    std::string path;  // The pod's.
    std::string uid;
    std::string body;
    std::function<bool()> wanted;
    OnRefused on_refused;
    int server_errors = 0;
  };

  void send_more();
  void judge(Write write, const KubeReply& reply);
  void confirm_unbound(Write write, std::string cause);
  void try_again_later(Write write);

  EventLoop& loop_;
  ApiServer& api_;
  std::function<bool()> leads_;
  std::deque<Write> queue_;
  int out_ = 0;
  Subscription pause_;
};

}  // namespace quoin::kube
