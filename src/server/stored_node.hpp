#pragma once

#include <string>
#include <vector>

#include "api/agent_protocol.hpp"

namespace quoin::server {

// A name keeps its id for good, because stored seats refer to it.
struct StoredNode {
  NodeId id;
  NodeSpec spec;  // As its agent last described it.
  std::string agent;
  std::string host;
  std::string incarnation;
  bool emulated = false;
  bool present = true;  // False once it is removed, or its agent no longer has it.
  bool drained = false;
  std::string drain_reason;
  // Pods that were given up for lost while it was silent. If they turn up, they are stopped.
  std::vector<PodKey> written_off;
  std::vector<Gate> gates;
  std::int64_t health_heard = 0;  // The number of its agent's last note about it.
  Bytes journal_heard;            // The store knows of all in its agent's journal before this.

  bool operator==(const StoredNode&) const = default;
};

void map_fields(Fields& field, StoredNode& node);

}  // namespace quoin::server
