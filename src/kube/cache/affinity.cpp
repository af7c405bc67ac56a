#include "kube/cache/affinity.hpp"

#include <algorithm>

namespace quoin::kube::inline cache {
namespace {

// Affinity constrains only the pod's own placement. Anti-affinity also constrains pods that are placed later.
bool is_in_force(const AffinityTerm& term, const KubePod& pod) {
  return awaits_binding(pod) || (term.repels && !pod.node.empty() && !pod.is_over());
}

}  // namespace

void AffinityTerms::count(const KubePod& pod, int change) {
  for (const AffinityTerm& term : pod.details->common->terms) {
    if (is_in_force(term, pod)) terms_[term].holders += change;
  }
}

std::vector<const AffinityTerm*> AffinityTerms::take_new() {
  std::erase_if(terms_, [](const auto& entry) { return entry.second.holders == 0; });
  std::vector<const AffinityTerm*> fresh;
  for (auto& [term, use] : terms_) {
    if (!use.name.empty()) continue;
    use.name = fmt::format("{}affinity {}", term.repels ? "anti-" : "", ++made_);
    fresh.push_back(&term);
  }
  return fresh;
}

bool AffinityTerms::matches(const AffinityTerm& term, const KubePod& pod) const {
  if (!term.pods || !term.pods->matches(pod.details->labels)) return false;
  if (std::ranges::find(term.namespaces, pod.in_namespace) != term.namespaces.end()) return true;
  if (!term.more_namespaces) return false;
  if (const PackedLabels* labels = namespaces_.find(pod.in_namespace))
    return term.more_namespaces->matches(*labels);
  // Of a namespace that has not been seen, assume whichever allows less.
  return term.repels || term.more_namespaces->all.empty();
}

bool AffinityTerms::selects_namespaces() const {
  return std::ranges::any_of(terms_,
                             [](const auto& entry) { return entry.first.more_namespaces.has_value(); });
}

Affinity AffinityTerms::affinity_of(const KubePod& pod) const {
  Affinity affinity;
  const std::vector<AffinityTerm>& own = pod.details->common->terms;
  for (const auto& [term, use] : terms_) {
    if (use.name.empty()) continue;
    if (matches(term, pod)) affinity.matched_by.push_back(use.name);
    if (!is_in_force(term, pod) || std::ranges::find(own, term) == own.end()) continue;
    (term.repels ? affinity.anti_affinity : affinity.pod_affinity).push_back({use.name, term.topology_key});
  }
  std::ranges::sort(affinity.matched_by);
  return affinity;
}

}  // namespace quoin::kube::inline cache
