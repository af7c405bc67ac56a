#pragma once

#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "core/capacity/capacity.hpp"
#include "core/health/history.hpp"

namespace quoin::core::inline health {

// Each GPU's history, and the claims that keep jobs off those that are gated or being probed.
class Cards {
 public:
  struct Taken {
    DeviceSet gated;
    DeviceSet probed;
    std::map<int, ClaimId> claims;  // For each of those.
  };

  Cards(const Context& context, Capacity& capacity) : context_(context), capacity_(capacity) {}

  [[nodiscard]] bool are_probed() const { return context_.settings().health && context_.traits.probes; }
  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] const std::vector<Taken>& taken() const { return taken_; }  // By node id.
  [[nodiscard]] const Taken& taken_on(NodeId node) const { return taken_[node.value()]; }

  [[nodiscard]] const HealthHistory& history() const { return history_; }
  HealthHistory& history() { return history_; }
  // Supposes that every probe had ended.
  void ignore_probes(Transaction& transaction) const;

  // Of a node that is present. Starts a history for any card that has none.
  NodeHistory& history_of(NodeId node);
  CardHistory* find(NodeId node, int device);  // Null if the cluster has no such card.
  // The first of the node's slots that is at least half a period away.
  [[nodiscard]] Time next_routine_probe(const NodeHistory& node) const;

  void reset();  // For a new ledger.
  // These bring the ledger in line with the node's gates, and with the probes that its history says run.
  void book_gates(NodeId node, std::span<const Gate> gates);
  void book_probes(NodeId node) { book(node, taken_on(node).gated); }

  // One of the node's cards may have come free, or fallen due for a probe.
  void look_at(NodeId node) {
    if (are_probed()) to_look_at_.push_back(node);
  }
  std::vector<NodeId> take_nodes_to_look_at() { return std::exchange(to_look_at_, {}); }

 private:
  void book(NodeId node, DeviceSet gated);

  const Context& context_;
  Capacity& capacity_;
  HealthHistory history_;
  std::vector<Taken> taken_;
  std::set<NodeId> probed_nodes_;
  std::vector<NodeId> to_look_at_;
  int count_ = 0;
};

}  // namespace quoin::core::inline health
