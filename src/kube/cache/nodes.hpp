#pragma once

#include <compare>
#include <set>
#include <string>
#include <vector>

#include "kube/cache/objects.hpp"
#include "kube/cache/selector.hpp"

namespace quoin::kube::inline cache {

struct SeenNode {
  KubeNode node;
  // The kubelet checks a pod against these, and knows nothing of what the cluster file adds.
  PackedLabels own_labels;
  std::set<std::string> allocatable;

  bool operator==(const SeenNode& other) const;  // In all but its version.
};

// `additions` is the cluster file's node of the same name, if there is one.
SeenNode read_node(KubeJson object, const LabelSelector& managed, const NodeSpec* additions);

struct NodeTerm {
  LabelSelector labels;
  LabelSelector fields;

  auto operator<=>(const NodeTerm&) const = default;
};

using NodeChoice = std::vector<NodeTerm>;  // A node must match one.

NodeChoice read_node_choice(KubeJson node_selector);

struct KubeToleration {
  std::string key;
  std::string operation;
  std::string value;
  std::string effect;

  [[nodiscard]] bool tolerates(const KubeTaint& taint) const;
  auto operator<=>(const KubeToleration&) const = default;
};

// All that a pod requires of a node, whatever else runs there.
struct NodeRule {
  std::vector<NodeChoice> choices;
  std::vector<KubeToleration> tolerations;
  std::vector<std::string> resources;

  enum class Cordons { respected, ignored };
  [[nodiscard]] bool admits(const SeenNode& seen, Cordons cordons = Cordons::respected) const;
  auto operator<=>(const NodeRule&) const = default;
};

std::optional<std::string> unknown_operator_in(const std::vector<NodeChoice>& choices);

}  // namespace quoin::kube::inline cache
