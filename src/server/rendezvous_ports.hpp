#pragma once

#include <map>
#include <set>

#include "server/stored_job.hpp"

namespace quoin::server {

// Gives each attempt a TCP port of its own. Ports come round only after all the others, so that a retry never
// meets a socket that its last attempt left behind.
class RendezvousPorts {
 public:
  RendezvousPorts();

  int take(JobId job);
  void track(const StoredJob& record);  // After each change to it.

 private:
  void give_back(JobId job);

  int last_;
  std::map<JobId, int> by_job_;
  std::multiset<int> taken_;  // An attempt may not have bound its port yet.
};

}  // namespace quoin::server
