#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "kube/cache/cache.hpp"
#include "kube/cache/named_store.hpp"
#include "kube/cache/nodes.hpp"

namespace quoin::kube::inline cache {

// The nodes that each distinct rule admits.
class AdmittedNodes {
 public:
  using Name = std::shared_ptr<const std::string>;  // A set lasts while its name is held.

  explicit AdmittedNodes(const NamedStore<SeenNode>& nodes) : nodes_(nodes) {}

  [[nodiscard]] Name name_for(const NodeRule& rule);
  // Looks again at the nodes in `changes`, and adds the sets that came, went or changed.
  void report(CacheChanges& changes);

 private:
  struct Admitted {
    Name name;
    bool reported = false;
    std::set<std::string> nodes;
  };

  bool update(const NodeRule& rule, Admitted& admitted, const std::set<std::string>& changed) const;

  const NamedStore<SeenNode>& nodes_;
  std::map<NodeRule, Admitted> sets_;
  std::int64_t made_ = 0;
};

}  // namespace quoin::kube::inline cache
