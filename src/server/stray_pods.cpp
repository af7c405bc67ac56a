#include "server/stray_pods.hpp"

#include <utility>

namespace quoin::server {

const Seat* seat_of(const core::Engine& engine, const PodKey& key) {
  const Job* job = engine.find(key.job);
  if (job == nullptr || !job->attempt || key_of(*job, key.pod) != key) return nullptr;
  const std::vector<Pod>& pods = job->attempt->pods;
  const bool placed = key.pod >= 0 && key.pod < std::ssize(pods) && pods[key.pod].state == PodState::placed;
  return placed ? &pods[key.pod].seat : nullptr;
}

std::vector<Event> StrayPods::reconcile(const Report& report, const core::Engine& engine,
                                        const FindNode& find_node, std::uint64_t& claims_made) {
  std::vector<Event> events;
  std::map<PodKey, ForeignId> earlier = std::exchange(claims_, {});
  for (const PodStatus& pod : report.pods) {
    if (pod.end || !pod.booking) continue;
    const std::optional<NodeId> node = find_node(pod.booking->node);
    if (!node) continue;
    const Seat seat{*node, pod.booking->devices};
    if (const Seat* known = seat_of(engine, pod.key); known != nullptr && *known == seat) continue;
    if (auto claim = earlier.extract(pod.key)) {
      claims_.insert(std::move(claim));
    } else {
      const ForeignId id = claims_[pod.key] = ForeignId(++claims_made);
      events.emplace_back(ForeignClaimed{.id = id, .seat = seat, .shape = pod.booking->shape});
    }
  }
  for (const auto& [key, id] : earlier) events.emplace_back(ForeignReleased{id});
  return events;
}

}  // namespace quoin::server
