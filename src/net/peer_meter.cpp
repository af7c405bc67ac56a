#include "net/peer_meter.hpp"

#include <algorithm>

#include "base/time.hpp"

namespace quoin::inline net {

int PeerMeter::connect(const std::string& peer, Instant now) {
  if (now - swept_ > 10s) {
    swept_ = now;
    std::erase_if(
        uses_, [&](const auto& use) { return use.second.connections == 0 && use.second.paid_until < now; });
  }
  return ++uses_[peer].connections;
}

void PeerMeter::disconnect(const std::string& peer) { --uses_.at(peer).connections; }

bool PeerMeter::admit_request(const std::string& peer, int per_second, Instant now) {
  Instant& paid_until = uses_.at(peer).paid_until;
  const Instant next = std::max(paid_until, now) + std::chrono::nanoseconds(1s) / per_second;
  if (next > now + 1s) return false;
  paid_until = next;
  return true;
}

}  // namespace quoin::inline net
