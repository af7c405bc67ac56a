#pragma once

#include "kube/client/api_server.hpp"

namespace quoin {

struct Candidacy {
  std::string lease_namespace;
  std::string lease_name;
  std::string identity;
  Duration lease = 15s;
  Task on_elected;
  Task on_deposed;  // Called before another could be elected. The caller must then write nothing more.
  KubeLog log;
};

// Stands for election by a Lease, and renews it once elected. While it does not lead, `api` refuses writes.
// Once deposed, it does not stand again.
class Election {
 public:
  Election(EventLoop& loop, ApiServer& api, Candidacy candidacy);
  Election(const Election&) = delete;
  Election& operator=(const Election&) = delete;
  ~Election();

  // By this machine's clock, so it is false after a long pause even before on_deposed is called.
  [[nodiscard]] bool leads() const;
  // Lets the next leader start at once. `done` is called soon, whatever the server says.
  void resign(Task done);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace quoin
