#pragma once

#include <vector>

#include "core/ledger/affinity_index.hpp"
#include "core/ledger/free_index.hpp"
#include "core/ledger/inventory.hpp"
#include "core/ledger/shape.hpp"
#include "model/job.hpp"

namespace quoin::core::inline ledger {

// Private to the core, and reused once its claim is removed.
using ClaimId = Id<struct ClaimKind>;

struct Claim {
  Seat seat;
  const Shape* shape = nullptr;  // Outlives the claim.
  Role role = Role::owner;
  JobId job;             // Unless it is foreign or a probe. A gated card is held as if by a probe.
  bool planned = false;  // Made in a transaction. It then counts for pod affinity even if only nominated.

  [[nodiscard]] bool runs() const { return role == Role::owner || role == Role::guest; }
};

// The part of a claim, on each of its devices, that its owner is measured not to use.
struct Loan {
  MilliGpus share;
  Bytes memory;

  bool operator==(const Loan&) const = default;
};

// Who holds what. Free capacity is derived from the claims and may be negative, since any claim is accepted.
class Ledger {
 public:
  struct Device {
    MilliGpus held;
    Bytes memory_held;
    Loan lent;
  };

  struct Book {
    std::vector<ClaimId> claims;
    std::vector<Device> devices;
    int unlocated = 0;  // GPUs held by claims whose devices are unknown, or are gone from the node.
    int guests = 0;
    MilliGpus gpus_held;
    MilliCpus cpus_held;
    Bytes memory_held;
    std::vector<ResourceAmount> resources_held;
    DeviceSet untouched;
    DeviceSet lent;
    DeviceSet shared;      // Partly held.
    bool unready = false;  // Drained or down.
    bool gated = false;    // As a whole.
    bool open = false;     // It is present, and neither of those.

    [[nodiscard]] int free_gpus() const { return std::max(untouched.size() - unlocated, 0); }
    [[nodiscard]] Amount held(ResourceId resource) const;
  };

  using Outage = bool Book::*;
  enum class Outages { respected, ignored };

  Ledger(const Inventory& inventory, Outages outages);
  // Drops every claim and gate, and reads the inventory anew. Call after Inventory::reindex().
  void reset();

  ClaimId add(const Claim& claim);
  // Its capacity comes free, which is an opening.
  void release(ClaimId id);
  // It was tentative, or is about to be made again, so this is no opening.
  void remove(ClaimId id);
  // Only guests are placed in a loan. To everyone else the claim stays whole.
  void set_loan(ClaimId id, Loan loan);
  void set_gated(NodeId node, bool gated);
  // These follow a change in the inventory.
  void node_state_changed(NodeId node);
  void node_sets_changed() { ++changes_.openings; }
  // A pod has come that the affinity of others requires.
  void required_pod_arrived();

  // Counts of the changes that may let a waiting job fit. A cached refusal holds until one of them grows.
  struct Changes {
    std::uint64_t openings = 1;
    std::uint64_t required_pods = 0;  // Those of the openings that were the coming of such a pod.
    std::uint64_t loans_grown = 0;
  };
  [[nodiscard]] const Changes& changes() const { return changes_; }
  [[nodiscard]] std::uint64_t openings() const { return changes_.openings; }

  // The one exact check: how many pods of this shape the node takes now, up to `most`.
  [[nodiscard]] int room(NodeId node, const Shape& shape, int most) const;
  // Its parts: all that is the node's own, all but its GPUs, and what depends on other nodes or on affinity.
  [[nodiscard]] int room_on_node(NodeId node, const Shape& shape, int most) const;
  [[nodiscard]] int pods_fed(NodeId node, const Shape& shape, int most) const;
  [[nodiscard]] int shared_room(NodeId node, const Shape& shape, int most) const;
  // On the node or, for a shared resource, in its domain.
  [[nodiscard]] Amount held(NodeId node, ResourceId resource) const;
  // The same check for one pod on these very devices.
  [[nodiscard]] bool fits(const Seat& seat, const Shape& shape) const;
  // How many shares of this shape one device takes now.
  [[nodiscard]] int room_on_device(NodeId node, int device, const Shape& shape) const;

  [[nodiscard]] const Claim& claim(ClaimId id) const { return slots_[id.value()].claim; }
  [[nodiscard]] bool is_suspended(ClaimId id) const { return slots_[id.value()].suspended; }
  [[nodiscard]] const Book& book(NodeId node) const { return books_[node.value()]; }
  [[nodiscard]] const FreeIndex& index(PoolId pool) const { return indexes_[pool.value()]; }
  [[nodiscard]] const Inventory& inventory() const { return *inventory_; }
  [[nodiscard]] const Topology& topology() const { return inventory_->topology(); }
  [[nodiscard]] const AffinityIndex& affinities() const { return affinities_; }
  [[nodiscard]] int free_gpus() const;
  [[nodiscard]] const Bitset& lending_nodes() const { return lending_nodes_; }  // By id.
  // The most of any one of the node's lent devices that a guest could have.
  [[nodiscard]] MilliGpus most_to_lend(NodeId node) const { return most_to_lend_[node.value()]; }
  [[nodiscard]] MilliGpus gpus_held() const { return gpus_held_; }
  // Equal for nodes with the same hardware and the same room, on whichever devices.
  [[nodiscard]] std::uint64_t state_of(NodeId node) const {
    const std::uint64_t state = states_[node.value()];
    return state != 0 ? state : hash_state(node);
  }

 private:
  friend class Transaction;

  struct Slot {
    Claim claim;
    Loan loan;
    bool suspended = false;
  };

  // Frees a claim's capacity but keeps its id, to ask what would fit without it.
  void suspend(ClaimId id);
  void resume(ClaimId id);
  bool mark_outage(NodeId node, Outage outage, bool is_out);  // Returns what it was.
  [[nodiscard]] int fed_by_node(NodeId node, const Shape& shape, int most) const;
  [[nodiscard]] int domain_of(const Inventory::Node& node, ResourceId shared) const;
  void post(const Slot& slot, int sign);
  void post_loan(const Slot& slot, int sign);
  void recount_loans(NodeId node);
  std::uint64_t hash_state(NodeId node) const;
  void regrade(NodeId node);

  const Inventory* inventory_;
  Outages outages_;
  Changes changes_;
  std::vector<Book> books_;
  // Apart from the books, since a scan of many nodes reads little else. 0 from a change until the next read.
  mutable std::vector<std::uint64_t> states_;
  std::vector<MilliGpus> most_to_lend_;
  Bitset lending_nodes_;
  AffinityIndex affinities_;
  MilliGpus gpus_held_;
  std::vector<std::vector<Amount>> shared_held_;  // By resource and domain.
  std::vector<FreeIndex> indexes_;
  std::vector<Slot> slots_;
  std::vector<ClaimId> vacant_slots_;
};

}  // namespace quoin::core::inline ledger
