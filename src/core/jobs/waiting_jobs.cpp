#include "core/jobs/waiting_jobs.hpp"

namespace quoin::core::inline jobs {

void WaitingJobs::enter(const Ticket& ticket) {
  auto& [lanes, by_length] = by_size_[ticket.size];
  auto& [key, lane] = *lanes.try_emplace(ticket.lane).first;
  lane.insert(ticket.key);
  by_length[{ticket.key.length, ticket.key}] = &key;
  ++ticket.lane.user->jobs_in_line;
  ++count_;
  if (*lane.begin() == ticket.key) new_heads_.push_back(ticket);
}

void WaitingJobs::leave(const Ticket& ticket) {
  const auto size = by_size_.find(ticket.size);
  auto& [lanes, by_length] = size->second;
  const auto found = lanes.find(ticket.lane);
  Lane& lane = found->second;
  const bool was_head = *lane.begin() == ticket.key;
  lane.erase(ticket.key);
  by_length.erase({ticket.key.length, ticket.key});
  --ticket.lane.user->jobs_in_line;
  --count_;

  if (lane.empty()) {
    lanes.erase(found);
    if (lanes.empty()) by_size_.erase(size);
  } else if (was_head) {
    new_heads_.push_back({ticket.size, ticket.lane, *lane.begin()});
  }
}

const WaitingJobs::OfOneSize* WaitingJobs::of_size(const SizeKey& size) const {
  const auto jobs = by_size_.find(size);
  return jobs == by_size_.end() ? nullptr : &jobs->second;
}

const WaitingJobs::Lane* WaitingJobs::lane_of(const Ticket& ticket) const {
  const OfOneSize* jobs = of_size(ticket.size);
  if (jobs == nullptr) return nullptr;
  const auto lane = jobs->lanes.find(ticket.lane);
  return lane == jobs->lanes.end() ? nullptr : &lane->second;
}

bool WaitingJobs::is_head(const Ticket& ticket) const {
  const Lane* lane = lane_of(ticket);
  return lane != nullptr && *lane->begin() == ticket.key;
}

}  // namespace quoin::core::inline jobs
