#pragma once

#include <map>
#include <string>

#include "core/ledger/inventory.hpp"
#include "core/ledger/shape_ties.hpp"

namespace quoin {

// Where the pods that carry or avoid each mark are. Avoiding works both ways: a pod also keeps away from
// those that avoid one of its marks.
class MarkCensus {
 public:
  // `supposed` is for judging what could ever fit, since whatever is sought may yet come.
  enum class Sought { counted, supposed };

  MarkCensus(const Inventory& inventory, Sought sought) : inventory_(&inventory), sought_(sought) {}

  // A pod that is not `present` only has a seat held. It keeps others away, but nobody finds it.
  void post(NodeId node, const ShapeTies& ties, bool present, int sign);

  // How many such pods their ties let onto the node, up to `most`.
  [[nodiscard]] int room(NodeId node, const ShapeTies& ties, int most) const;
  [[nodiscard]] bool finds_all_sought(NodeId node, const ShapeTies& ties) const;
  [[nodiscard]] bool meets_a_clash(NodeId node, const ShapeTies& ties) const;
  [[nodiscard]] bool is_anywhere(const std::string& mark) const;

 private:
  struct Carriers {
    int all = 0;
    int present = 0;
  };
  struct Domains {
    std::map<std::string, Carriers> by_value;
    int present = 0;
  };
  struct Tally {
    std::map<NodeId, Carriers> by_node;
    int present = 0;
    // A node has many labels, so one is counted only from when it is first asked about.
    mutable std::map<std::string, Domains> by_label;
    std::map<std::string, std::map<std::string, int>> avoiders;  // By label and value.
  };

  void post_carrier(NodeId node, const std::string& mark, Carriers change);
  void post_avoider(NodeId node, const Neighbours& avoided, int sign);
  [[nodiscard]] const Domains& domains_of(const Neighbours& neighbours) const;
  [[nodiscard]] Carriers carriers_around(NodeId node, const Neighbours& neighbours) const;

  const Inventory* inventory_;
  Sought sought_;
  std::map<std::string, Tally> tallies_;
};

}  // namespace quoin
