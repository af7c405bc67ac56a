#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "model/cluster.hpp"

namespace quoin::inline workload {

// What a cluster's nodes mean for a job that gives only its GPU total.
class NodeSizes {
 public:
  // `usual` serves for a job that no size suits, and so for every job if there are no nodes.
  NodeSizes(int usual, std::span<const NodeSpec> nodes);

  [[nodiscard]] int usual() const { return usual_; }
  [[nodiscard]] bool are_mixed() const { return sizes_.size() > 1; }
  // Goes by the largest node size at which one of `models` (if empty, any) has room for the whole job.
  [[nodiscard]] int pods_for(int total, const std::vector<std::string>& models) const;

 private:
  int usual_;
  std::set<int, std::greater<>> sizes_;
  std::map<std::string, std::map<int, int>> counts_;  // Of nodes, by model and then size.
};

}  // namespace quoin::inline workload
