#pragma once

#include <cstdint>
#include <vector>

#include "core/packing/room.hpp"
#include "core/placement/seat_chooser.hpp"

namespace quoin::core::inline packing {

// Picks the seat of least cost, and the first in the cluster file on ties. Costs are cached for each distinct
// state of a node.
class ScoringChooser : public SeatChooser {
 public:
  std::optional<Seat> choose(const Ledger& ledger, const Scope& scope, const Shape& shape, int pods) final;

 protected:
  // A bounded search looks at a limited number of nodes of each grade, so its cost does not grow with the
  // cluster.
  enum class Search { bounded, exhaustive };
  ScoringChooser(const Inventory& inventory, Search search);

  // Called before each choice. Costs may depend on the cluster as a whole only through what this returns.
  virtual int cluster_signature(const Ledger& /*ledger*/) { return 0; }
  virtual void begin_node(const Room& /*before*/) {}
  [[nodiscard]] virtual double cost(const Room& before, const Room& after) = 0;
  // On equal costs a share goes to the fullest device, or else to the first.
  [[nodiscard]] virtual bool prefers_fullest_device() const { return true; }

 private:
  struct Offer {
    double cost = 0;
    int device = 0;  // For a share.
  };
  struct CachedCost {
    std::uint64_t key = 0;
    double cost = 0;
  };

  [[nodiscard]] double cost_on(const Ledger& ledger, NodeId node, const Shape& shape, int pods,
                               Fingerprint cache_key);
  [[nodiscard]] Offer best_offer(const Ledger& ledger, NodeId node, const Shape& shape, int pods);

  Search search_;
  // By pool. Whether a run of nodes in one state is taken to stand for the rest of their grade.
  std::vector<bool> trusts_runs_;
  std::vector<CachedCost> cache_;  // A newcomer takes the place of whatever has its slot.
  Room before_;
  Room after_;
};

}  // namespace quoin::core::inline packing
