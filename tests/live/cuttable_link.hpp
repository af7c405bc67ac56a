#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "exec/posix.hpp"

namespace quoin {

// A stretch of network on loopback, between agents and their server, that a test can damage.
class CuttableLink {
 public:
  enum class Condition { whole, stalled, cut };  // Stalled, it delivers late. Cut, it drops every connection.

  explicit CuttableLink(const std::string& server_url);

  [[nodiscard]] std::string url() const;
  void set(Condition condition) { condition_ = condition; }

 private:
  void carry(const std::stop_token& stop);

  int server_port_;
  FileDescriptor listener_;
  std::atomic<Condition> condition_ = Condition::whole;
  std::jthread carrier_;
};

}  // namespace quoin
