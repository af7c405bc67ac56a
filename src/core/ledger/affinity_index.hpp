#pragma once

#include <map>
#include <string>

#include "core/ledger/inventory.hpp"
#include "core/ledger/resolved_affinity.hpp"

namespace quoin::core::inline ledger {

// For each selector, where the pods are that it matches, and those with anti-affinity to it. Anti-affinity
// works both ways: a pod also keeps away from those whose anti-affinity matches it.
class AffinityIndex {
 public:
  // `assumed` is for judging what could ever fit, since the pods that affinity requires may yet come.
  enum class Peers { counted, assumed };

  AffinityIndex(const Inventory& inventory, Peers required) : inventory_(&inventory), required_(required) {}

  // A pod that is not `present` is only nominated. It counts for anti-affinity, but not for affinity.
  void post(NodeId node, const ResolvedAffinity& affinity, bool present, int sign);

  // How many such pods affinity lets onto the node, up to `most`.
  [[nodiscard]] int room(NodeId node, const ResolvedAffinity& affinity, int most) const;
  [[nodiscard]] bool meets_affinity(NodeId node, const ResolvedAffinity& affinity) const;
  [[nodiscard]] bool breaks_anti_affinity(NodeId node, const ResolvedAffinity& affinity) const;
  [[nodiscard]] bool is_anywhere(const std::string& selector) const;

 private:
  struct Matches {
    int all = 0;
    int present = 0;
  };
  struct Domains {
    std::map<std::string, Matches> by_value;
    int present = 0;
  };
  struct Tally {
    std::map<NodeId, Matches> by_node;
    int present = 0;
    // A node has many labels, so one is counted only from when it is first asked about.
    mutable std::map<std::string, Domains> by_label;
    std::map<std::string, std::map<std::string, int>> anti_affinities;  // By label and value.
  };

  void post_match(NodeId node, const std::string& selector, Matches change);
  void post_anti_affinity(NodeId node, const PodAffinityTerm& term, int sign);
  [[nodiscard]] const Domains& domains_of(const PodAffinityTerm& term) const;
  [[nodiscard]] Matches matches_around(NodeId node, const PodAffinityTerm& term) const;

  const Inventory* inventory_;
  Peers required_;
  std::map<std::string, Tally> tallies_;
};

}  // namespace quoin::core::inline ledger
