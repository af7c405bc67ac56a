#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/agent_protocol.hpp"

namespace quoin::server {

// Gates a node that refuses one start after another, whatever the cause. Unlike a gate for faulty hardware,
// this one leaves running jobs alone, and lifts by itself, since the cause may pass.
class RefusedStarts {
 public:
  // Returns whether that gates the node.
  bool note_refusal(NodeId node, const PodKey& pod, const PodEnd& end, const std::string& user, Time now);
  void note_start(NodeId node, Time started);  // Of a pod that is known to have run.
  void clear(NodeId node) { nodes_.erase(node); }
  std::vector<NodeId> lift_due_gates(Time now);

  [[nodiscard]] std::optional<std::string> gate_on(NodeId node) const;

 private:
  struct Refusals {
    std::set<std::string> distinct;
    std::string last_reason;
    Time last;
    bool is_gated = false;
  };

  std::map<NodeId, Refusals> nodes_;
};

}  // namespace quoin::server
