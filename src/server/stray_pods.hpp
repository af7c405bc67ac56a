#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "api/agent_protocol.hpp"
#include "core/engine.hpp"

namespace quoin::server {

inline PodKey key_of(const Job& job, int rank) { return {job.id, job.attempts, rank, job.submitted}; }

// The seat that the engine has this pod in, or null.
const Seat* seat_of(const core::Engine& engine, const PodKey& key);

// One agent's pods that run where the engine does not have them, because the store was lost or restored from
// a copy, or their node was renamed. They are somebody's work, so they run on, and what they take is booked
// as foreign.
class StrayPods {
 public:
  using FindNode = std::function<std::optional<NodeId>(const std::string& name)>;

  // What the engine must be told to match the report. `claims_made` counts those of all agents.
  std::vector<Event> reconcile(const Report& report, const core::Engine& engine, const FindNode& find_node,
                               std::uint64_t& claims_made);

 private:
  std::map<PodKey, ForeignId> claims_;
};

}  // namespace quoin::server
