#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "model/ids.hpp"
#include "model/request.hpp"

namespace quoin {

// The nodes that a name now stands for. It changes in place, under the shapes that share it.
struct NamedNodes {
  std::vector<bool> members;  // By id.
  bool defined = false;

  [[nodiscard]] bool contains(NodeId node) const {
    return node.value() < members.size() && members[node.value()];
  }
};

// PodTies, with the name of their node set looked up.
struct ShapeTies : PodTies {
  std::shared_ptr<const NamedNodes> nodes;  // Null: any node.

  [[nodiscard]] bool allows(NodeId node) const { return !nodes || nodes->contains(node); }
  [[nodiscard]] bool carries(const std::string& mark) const { return std::ranges::count(marks, mark) > 0; }
  [[nodiscard]] bool carries_any(const std::vector<Neighbours>& named) const {
    return std::ranges::any_of(named, [&](const Neighbours& some) { return carries(some.mark); });
  }
  [[nodiscard]] bool may_be_first() const {
    return std::ranges::all_of(seeks, [&](const Neighbours& some) { return carries(some.mark); });
  }
  // Where one such pod goes bears on where the next may.
  [[nodiscard]] bool binds_its_like() const { return carries_any(seeks) || carries_any(avoids); }
  [[nodiscard]] bool clashes_with(const ShapeTies& other) const {
    return carries_any(other.avoids) || other.carries_any(avoids);
  }
};

}  // namespace quoin
