#pragma once

#include "kube/client/api_server.hpp"

namespace quoin::kube::inline client {

struct ElectionOptions {
  std::string lease_namespace;
  std::string lease_name;
  std::string identity;
  Duration lease = 15s;
  Task on_elected;
  Task on_lost_lease;  // Called before another could be elected. The caller must then write nothing more.
  KubeLog log = [](const std::string&) {};
};

// Leader election by a Lease, which it renews once elected. While it does not lead, `api` refuses writes.
// After losing the lease it does not try again.
class Election {
 public:
  Election(EventLoop& loop, ApiServer& api, ElectionOptions options);
  Election(const Election&) = delete;
  Election& operator=(const Election&) = delete;
  ~Election();

  // By this machine's clock, so it is false after a long pause even before on_lost_lease is called.
  [[nodiscard]] bool leads() const;
  // Lets the next leader start at once. `done` is called soon, whatever the server says.
  void resign(Task done);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace quoin::kube::inline client
