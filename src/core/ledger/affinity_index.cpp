#include "core/ledger/affinity_index.hpp"

#include <algorithm>

namespace quoin::core::inline ledger {
namespace {

template <typename Key, typename Matches>
void add_matches(std::map<Key, Matches>& counts, const Key& key, Matches change) {
  Matches& count = counts[key];
  count.all += change.all;
  count.present += change.present;
  if (count.all == 0) counts.erase(key);
}

}  // namespace

void AffinityIndex::post(NodeId node, const ResolvedAffinity& affinity, bool present, int sign) {
  if (!inventory_->node(node).present) return;
  for (const std::string& selector : affinity.matched_by)
    post_match(node, selector, {sign, present ? sign : 0});
  for (const PodAffinityTerm& term : affinity.anti_affinity) post_anti_affinity(node, term, sign);
}

void AffinityIndex::post_match(NodeId node, const std::string& selector, Matches change) {
  Tally& tally = tallies_[selector];
  add_matches(tally.by_node, node, change);
  tally.present += change.present;
  for (auto& [label, domains] : tally.by_label) {
    const std::string* value = inventory_->label_of(node, label);
    if (value == nullptr) continue;
    add_matches(domains.by_value, *value, change);
    domains.present += change.present;
  }
  if (tally.by_node.empty() && tally.anti_affinities.empty()) tallies_.erase(selector);
}

void AffinityIndex::post_anti_affinity(NodeId node, const PodAffinityTerm& term, int sign) {
  const std::string* value = inventory_->label_of(node, term.topology_key);
  if (value == nullptr) return;
  Tally& tally = tallies_[term.selector];
  std::map<std::string, int>& by_value = tally.anti_affinities[term.topology_key];
  by_value[*value] += sign;
  if (by_value[*value] == 0) by_value.erase(*value);
  if (by_value.empty()) tally.anti_affinities.erase(term.topology_key);
  if (tally.by_node.empty() && tally.anti_affinities.empty()) tallies_.erase(term.selector);
}

int AffinityIndex::room(NodeId node, const ResolvedAffinity& affinity, int most) const {
  if (!affinity.allows(node) || !meets_affinity(node, affinity) || breaks_anti_affinity(node, affinity))
    return 0;
  const bool repels_its_peers = std::ranges::any_of(affinity.anti_affinity, [&](const PodAffinityTerm& term) {
    return affinity.matches(term.selector) && inventory_->label_of(node, term.topology_key) != nullptr;
  });
  return repels_its_peers ? std::min(most, 1) : most;
}

bool AffinityIndex::meets_affinity(NodeId node, const ResolvedAffinity& affinity) const {
  const auto has_label = [&](const PodAffinityTerm& required) {
    return inventory_->label_of(node, required.topology_key) != nullptr;
  };
  const auto is_near = [&](const PodAffinityTerm& required) {
    return matches_around(node, required).present > 0;
  };
  const auto is_nowhere = [&](const PodAffinityTerm& required) { return domains_of(required).present == 0; };
  if (!std::ranges::all_of(affinity.pod_affinity, has_label)) return false;
  return required_ == Peers::assumed || std::ranges::all_of(affinity.pod_affinity, is_near) ||
         (affinity.may_be_first() && std::ranges::all_of(affinity.pod_affinity, is_nowhere));
}

bool AffinityIndex::breaks_anti_affinity(NodeId node, const ResolvedAffinity& affinity) const {
  const auto is_near = [&](const PodAffinityTerm& term) { return matches_around(node, term).all > 0; };
  const auto is_avoided_here = [&](const std::string& selector) {
    const auto tally = tallies_.find(selector);
    return tally != tallies_.end() &&
           std::ranges::any_of(tally->second.anti_affinities, [&](const auto& by_label) {
             const std::string* value = inventory_->label_of(node, by_label.first);
             return value != nullptr && by_label.second.contains(*value);
           });
  };
  return std::ranges::any_of(affinity.anti_affinity, is_near) ||
         std::ranges::any_of(affinity.matched_by, is_avoided_here);
}

bool AffinityIndex::is_anywhere(const std::string& selector) const {
  const auto tally = tallies_.find(selector);
  return required_ == Peers::assumed || (tally != tallies_.end() && tally->second.present > 0);
}

const AffinityIndex::Domains& AffinityIndex::domains_of(const PodAffinityTerm& term) const {
  static const Domains none;
  const auto tally = tallies_.find(term.selector);
  if (tally == tallies_.end()) return none;
  const auto [entry, fresh] = tally->second.by_label.try_emplace(term.topology_key);
  Domains& domains = entry->second;
  if (!fresh) return domains;
  for (const auto& [node, matches] : tally->second.by_node) {
    const std::string* value = inventory_->label_of(node, term.topology_key);
    if (value == nullptr) continue;
    add_matches(domains.by_value, *value, matches);
    domains.present += matches.present;
  }
  return domains;
}

AffinityIndex::Matches AffinityIndex::matches_around(NodeId node, const PodAffinityTerm& term) const {
  const std::string* value = inventory_->label_of(node, term.topology_key);
  if (value == nullptr) return {};
  const Domains& domains = domains_of(term);
  const auto matches = domains.by_value.find(*value);
  return matches == domains.by_value.end() ? Matches() : matches->second;
}

}  // namespace quoin::core::inline ledger
