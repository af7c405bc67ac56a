#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "kube/cache/named_store.hpp"
#include "kube/cache/pods.hpp"

namespace quoin::kube::inline cache {

// The terms of pod affinity that are in force. The engine knows each by a name, which matching pods list.
class AffinityTerms {
 public:
  explicit AffinityTerms(const NamedStore<PackedLabels>& namespaces) : namespaces_(namespaces) {}

  void count(const KubePod& pod, int change);  // 1 as it comes, and -1 as it goes.
  // Forgets the terms that no pod has, and gives those that are new, valid until the next call.
  [[nodiscard]] std::vector<const AffinityTerm*> take_new();

  [[nodiscard]] bool matches(const AffinityTerm& term, const KubePod& pod) const;
  [[nodiscard]] bool selects_namespaces() const;
  [[nodiscard]] Affinity affinity_of(const KubePod& pod) const;

 private:
  struct Use {
    int holders = 0;
    std::string name;  // Empty until take_new() has returned the term.
  };

  const NamedStore<PackedLabels>& namespaces_;
  std::map<AffinityTerm, Use> terms_;
  std::int64_t made_ = 0;
};

}  // namespace quoin::kube::inline cache
