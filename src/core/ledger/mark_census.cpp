#include "core/ledger/mark_census.hpp"

#include <algorithm>

namespace quoin {
namespace {

template <typename Key, typename Carriers>
void add_carriers(std::map<Key, Carriers>& counts, const Key& key, Carriers change) {
  Carriers& count = counts[key];
  count.all += change.all;
  count.present += change.present;
  if (count.all == 0) counts.erase(key);
}

}  // namespace

void MarkCensus::post(NodeId node, const ShapeTies& ties, bool present, int sign) {
  if (!inventory_->node(node).present) return;
  for (const std::string& mark : ties.marks) post_carrier(node, mark, {sign, present ? sign : 0});
  for (const Neighbours& avoided : ties.avoids) post_avoider(node, avoided, sign);
}

void MarkCensus::post_carrier(NodeId node, const std::string& mark, Carriers change) {
  Tally& tally = tallies_[mark];
  add_carriers(tally.by_node, node, change);
  tally.present += change.present;
  for (auto& [label, domains] : tally.by_label) {
    const std::string* value = inventory_->label_of(node, label);
    if (value == nullptr) continue;
    add_carriers(domains.by_value, *value, change);
    domains.present += change.present;
  }
  if (tally.by_node.empty() && tally.avoiders.empty()) tallies_.erase(mark);
}

void MarkCensus::post_avoider(NodeId node, const Neighbours& avoided, int sign) {
  const std::string* value = inventory_->label_of(node, avoided.label);
  if (value == nullptr) return;
  Tally& tally = tallies_[avoided.mark];
  std::map<std::string, int>& by_value = tally.avoiders[avoided.label];
  by_value[*value] += sign;
  if (by_value[*value] == 0) by_value.erase(*value);
  if (by_value.empty()) tally.avoiders.erase(avoided.label);
  if (tally.by_node.empty() && tally.avoiders.empty()) tallies_.erase(avoided.mark);
}

int MarkCensus::room(NodeId node, const ShapeTies& ties, int most) const {
  if (!ties.allows(node) || !finds_all_sought(node, ties) || meets_a_clash(node, ties)) return 0;
  const bool shuns_its_like = std::ranges::any_of(ties.avoids, [&](const Neighbours& avoided) {
    return ties.carries(avoided.mark) && inventory_->label_of(node, avoided.label) != nullptr;
  });
  return shuns_its_like ? std::min(most, 1) : most;
}

bool MarkCensus::finds_all_sought(NodeId node, const ShapeTies& ties) const {
  const auto has_label = [&](const Neighbours& sought) {
    return inventory_->label_of(node, sought.label) != nullptr;
  };
  const auto is_near = [&](const Neighbours& sought) { return carriers_around(node, sought).present > 0; };
  const auto is_nowhere = [&](const Neighbours& sought) { return domains_of(sought).present == 0; };
  if (!std::ranges::all_of(ties.seeks, has_label)) return false;
  return sought_ == Sought::supposed || std::ranges::all_of(ties.seeks, is_near) ||
         (ties.may_be_first() && std::ranges::all_of(ties.seeks, is_nowhere));
}

bool MarkCensus::meets_a_clash(NodeId node, const ShapeTies& ties) const {
  const auto is_near = [&](const Neighbours& avoided) { return carriers_around(node, avoided).all > 0; };
  const auto is_avoided_here = [&](const std::string& mark) {
    const auto tally = tallies_.find(mark);
    return tally != tallies_.end() && std::ranges::any_of(tally->second.avoiders, [&](const auto& by_label) {
             const std::string* value = inventory_->label_of(node, by_label.first);
             return value != nullptr && by_label.second.contains(*value);
           });
  };
  return std::ranges::any_of(ties.avoids, is_near) || std::ranges::any_of(ties.marks, is_avoided_here);
}

bool MarkCensus::is_anywhere(const std::string& mark) const {
  const auto tally = tallies_.find(mark);
  return sought_ == Sought::supposed || (tally != tallies_.end() && tally->second.present > 0);
}

const MarkCensus::Domains& MarkCensus::domains_of(const Neighbours& neighbours) const {
  static const Domains none;
  const auto tally = tallies_.find(neighbours.mark);
  if (tally == tallies_.end()) return none;
  const auto [entry, fresh] = tally->second.by_label.try_emplace(neighbours.label);
  Domains& domains = entry->second;
  if (!fresh) return domains;
  for (const auto& [node, carriers] : tally->second.by_node) {
    const std::string* value = inventory_->label_of(node, neighbours.label);
    if (value == nullptr) continue;
    add_carriers(domains.by_value, *value, carriers);
    domains.present += carriers.present;
  }
  return domains;
}

MarkCensus::Carriers MarkCensus::carriers_around(NodeId node, const Neighbours& neighbours) const {
  const std::string* value = inventory_->label_of(node, neighbours.label);
  if (value == nullptr) return {};
  const Domains& domains = domains_of(neighbours);
  const auto carriers = domains.by_value.find(*value);
  return carriers == domains.by_value.end() ? Carriers() : carriers->second;
}

}  // namespace quoin
