#pragma once

#include <chrono>
#include <map>
#include <string>

namespace quoin::inline net {

// Counts each peer's open connections and recent requests.
class PeerMeter {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  // Returns how many connections the peer now has.
  int connect(const std::string& peer, Instant now);
  void disconnect(const std::string& peer);
  // A connected peer may make a second's worth of requests at once, and then no more than the rate.
  bool admit_request(const std::string& peer, int per_second, Instant now);

 private:
  struct Use {
    int connections = 0;
    Instant paid_until;
  };

  std::map<std::string, Use> uses_;
  Instant swept_;
};

}  // namespace quoin::inline net
