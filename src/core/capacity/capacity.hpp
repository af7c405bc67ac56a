#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/context/context.hpp"
#include "core/packing/request_mix.hpp"
#include "core/placement/demand_table.hpp"
#include "model/event.hpp"

namespace quoin::core::inline capacity {

// The nodes, who holds what on them, and the placer. Changes to the nodes only mark the indexes stale, so
// that thousands of them cost one rebuild.
class Capacity {
 public:
  explicit Capacity(const Context& context);

  [[nodiscard]] const Inventory& inventory() const { return inventory_; }
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }
  [[nodiscard]] const DemandTable& demands() const { return *demands_; }
  [[nodiscard]] const RequestMix& mix() const { return mix_; }
  [[nodiscard]] Transaction transaction() const { return Transaction(ledger_); }
  [[nodiscard]] Placer& placer() const;

  // For the parts that own claims.
  Ledger& ledger() { return ledger_; }
  DemandTable& demands() { return *demands_; }

  void apply(NodeReported event);
  void apply(NodeStateChanged event);
  void apply(const NodeRemoved& event);
  void apply(const NodeSetDefined& event);
  void apply(const MixKnown& event);
  void claim(ForeignClaimed event);
  std::optional<NodeId> release(ForeignId id);  // Returns where it was.
  void load_mix(ArchiveReader& in);

  void note_request(const JobRequest& request);
  // Call when a pod takes a seat, since the affinity of others may require it.
  void note_arrival(const Affinity& affinity);
  // A seat or a gate may name a node that has not been reported.
  void list_node(NodeId node);

  // The next pass gives up the nominations on these nodes, and stops what may no longer run there.
  void note_change(NodeId node) { changed_nodes_.push_back(node); }
  // The same, unless the driver is only describing a sound node while it restores its picture.
  void note_report(NodeId node);
  [[nodiscard]] const std::vector<NodeId>& changed_nodes() const { return changed_nodes_; }
  std::vector<NodeId> take_changed_nodes() { return std::exchange(changed_nodes_, {}); }

  [[nodiscard]] bool is_stale() const { return stale_; }
  void mark_stale() { stale_ = true; }
  // Leaves only foreign claims in the ledger. The other parts must make theirs again.
  void rebuild();
  [[nodiscard]] bool has_changed_node_sets() const { return !changed_node_sets_.empty(); }
  std::set<std::string> take_changed_node_sets() { return std::exchange(changed_node_sets_, {}); }
  void forget_unused_node_sets() { inventory_.forget_unused_node_sets(); }

 private:
  struct Foreign {
    ForeignClaimed report;
    Shape shape;
    ClaimId claim;
  };

  void book(Foreign& foreign);

  const Context& context_;
  Inventory inventory_;
  mutable Ledger ledger_;  // A reader may open a transaction.
  std::optional<DemandTable> demands_;
  RequestMix mix_;
  mutable std::optional<Placer> placer_;  // Made on first use after the nodes or the mix change.
  std::map<ForeignId, Foreign> foreign_;
  std::vector<NodeId> changed_nodes_;
  std::set<std::string> changed_node_sets_;
  bool stale_ = true;
};

}  // namespace quoin::core::inline capacity
