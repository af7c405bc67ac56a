#pragma once

#include <vector>

#include "core/ledger/buckets.hpp"
#include "core/ledger/inventory.hpp"
#include "core/ledger/shape.hpp"

namespace quoin::core::inline ledger {

// The nodes and domains of one pool, by their free GPUs. It proposes, and Ledger::room() decides.
class FreeIndex {
 public:
  // A node's grade is 0 with no GPU capacity left, 1 with only parts of GPUs, and else 1 + its free GPUs.
  static int grade(int free_gpus, bool has_slivers) {
    return free_gpus > 0 || has_slivers ? free_gpus + 1 : 0;
  }
  static int least_grade(const Shape& shape, int pods) {
    return grade(shape.whole_devices() * pods, shape.is_share());
  }

  struct Domains {
    Buckets broken;  // Those partly in use, by their free GPUs.
    Bitset whole;    // Those with every GPU free.
    std::vector<int> gpus;
    std::vector<int> free_gpus;
    int most_gpus = 0;
  };

  FreeIndex(const Inventory& inventory, PoolId pool);

  // Takes Buckets::kUnfiled for a node that is out.
  void set_grade(int position, int grade);

  [[nodiscard]] const Buckets& nodes() const { return nodes_; }
  // For the levels only, so not kNodeTier or the cluster's.
  [[nodiscard]] const Domains& domains(Tier tier) const { return levels_[tier - 1]; }
  [[nodiscard]] int free_gpus() const { return total_free_; }
  // How many pods of this many whole GPUs would fit, were GPUs all that mattered.
  [[nodiscard]] int slots(int devices) const;

 private:
  const Topology* topology_;
  Buckets nodes_;
  std::vector<int> free_by_position_;
  std::vector<Domains> levels_;
  int total_free_ = 0;
};

}  // namespace quoin::core::inline ledger
