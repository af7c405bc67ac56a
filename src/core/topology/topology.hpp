#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/cluster.hpp"
#include "model/ids.hpp"

namespace quoin::core::inline topology {

// Positions from `begin` up to, but not including, `end`.
struct Range {
  int begin = 0;
  int end = 0;
};

// Tier 0 is a node, the levels follow from the narrowest, and the last tier is the whole cluster.
using Tier = int;
constexpr Tier kNodeTier = 0;

struct Domain {
  Range nodes;
  bool named = true;  // False for the nodes under one parent that lack this level's label.
};

// The nodes in an order in which every domain is a range. Positions are private to the core.
class Topology {
 public:
  struct Member {
    NodeId id;
    const Labels* labels = nullptr;
  };

  Topology() = default;
  // Domains keep the order of their first members, which come by rising id.
  Topology(const std::vector<Level>& levels, const std::vector<Member>& members);

  [[nodiscard]] int size() const { return static_cast<int>(order_.size()); }
  [[nodiscard]] Range everything() const { return {0, size()}; }
  [[nodiscard]] NodeId node_at(int position) const { return order_[position]; }
  [[nodiscard]] bool is_in_id_order() const { return in_id_order_; }

  [[nodiscard]] Tier cluster_tier() const { return static_cast<Tier>(domains_.size()) - 1; }
  [[nodiscard]] const std::vector<Domain>& domains(Tier tier) const { return domains_[tier]; }
  [[nodiscard]] int domain_of(Tier tier, int position) const { return domain_of_[tier][position]; }
  [[nodiscard]] const Domain& domain_around(Tier tier, int position) const {
    return domains_[tier][domain_of(tier, position)];
  }
  // The narrowest tier with one domain that holds all of `nodes`.
  [[nodiscard]] Tier narrowest_tier_around(Range nodes) const {
    Tier tier = kNodeTier;
    while (domain_around(tier, nodes.begin).nodes.end < nodes.end) ++tier;
    return tier;
  }
  // The numbers of the domains of `tier` that lie in `nodes`, which must be a wider domain.
  [[nodiscard]] Range domains_within(Tier tier, Range nodes) const {
    return {domain_of(tier, nodes.begin), domain_of(tier, nodes.end - 1) + 1};
  }

 private:
  std::vector<NodeId> order_;
  std::vector<std::vector<Domain>> domains_;
  std::vector<std::vector<int>> domain_of_;
  bool in_id_order_ = true;
};

std::optional<Tier> tier_named(const std::vector<Level>& levels, std::string_view name);

}  // namespace quoin::core::inline topology
