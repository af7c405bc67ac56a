#include "core/topology/topology.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace quoin::core::inline topology {
namespace {

// A node's domains from the widest down to itself. Each is a whole label path, since names repeat between
// parents.
struct Address {
  std::vector<int> path;
  const Topology::Member* member = nullptr;
};

std::vector<Address> sorted_addresses(const std::vector<Level>& levels,
                                      const std::vector<Topology::Member>& members) {
  std::map<std::pair<int, std::optional<std::string_view>>, int> numbers;
  std::vector<Address> addresses;
  for (const Topology::Member& member : members) {
    Address address{.path = {0}, .member = &member};
    for (std::size_t level = levels.size(); level-- > 0;) {
      const auto label = member.labels->find(levels[level].name);
      const auto name =
          label == member.labels->end() ? std::nullopt : std::optional<std::string_view>(label->second);
      const int fresh = static_cast<int>(numbers.size()) + 1;
      address.path.push_back(numbers.try_emplace({address.path.back(), name}, fresh).first->second);
    }
    address.path.push_back(static_cast<int>(member.id.value()));
    addresses.push_back(std::move(address));
  }
  std::ranges::sort(addresses, {}, &Address::path);
  return addresses;
}

}  // namespace

Topology::Topology(const std::vector<Level>& levels, const std::vector<Member>& members)
    : domains_(levels.size() + 2), domain_of_(levels.size() + 2) {
  const std::vector<Address> addresses = sorted_addresses(levels, members);
  for (const Address& address : addresses) order_.push_back(address.member->id);
  in_id_order_ = std::ranges::is_sorted(order_);

  for (Tier tier = kNodeTier; tier <= cluster_tier(); ++tier) {
    const int depth = cluster_tier() - tier;
    const bool is_level = tier != kNodeTier && tier != cluster_tier();
    for (int position = 0; position < size(); ++position) {
      const Address& address = addresses[position];
      if (position == 0 || address.path[depth] != addresses[position - 1].path[depth]) {
        const bool named = !is_level || address.member->labels->contains(levels[tier - 1].name);
        domains_[tier].push_back({.nodes = {position, position}, .named = named});
      }
      ++domains_[tier].back().nodes.end;
      domain_of_[tier].push_back(static_cast<int>(domains_[tier].size()) - 1);
    }
  }
}

std::optional<Tier> tier_named(const std::vector<Level>& levels, std::string_view name) {
  const auto level = std::ranges::find(levels, name, &Level::name);
  if (level == levels.end()) return std::nullopt;
  return static_cast<Tier>(level - levels.begin()) + 1;
}

}  // namespace quoin::core::inline topology
