#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "kube_harness/admin_client.hpp"

namespace quoin {

// Follows every bound pod in the order of the API server's writes, so it sees even a moment's overbooking.
class BindingWatch {
 public:
  struct Tally {
    std::size_t bindings = 0;
    std::chrono::steady_clock::time_point first;
    std::chrono::steady_clock::time_point last;
    std::map<std::string, int> most_gpus;  // By node: the most that its pods ever held together.
  };

  explicit BindingWatch(const AdminAccess& access);

  [[nodiscard]] Tally tally() const;
  [[nodiscard]] bool has_seen(const std::string& uid) const;
  // For a node's name to be used again.
  void forget_peaks();

 private:
  void list();
  void take(std::string_view line);
  void note(const boost::json::value& pod, bool deleted);

  AdminClient admin_;
  std::string version_;  // Empty if it must list again.
  mutable std::mutex mutex_;
  std::map<std::string, std::map<std::string, int>> gpus_;  // By node and uid.
  std::set<std::string> seen_;
  Tally tally_;
  std::jthread thread_;
};

}  // namespace quoin
