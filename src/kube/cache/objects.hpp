#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/request.hpp"

// What the scheduler keeps of Kubernetes' objects.
namespace quoin::kube::inline cache {

struct KubeTaint {
  std::string key;
  std::string value;
  std::string effect;

  bool operator==(const KubeTaint&) const = default;
};

struct KubeCondition {
  std::string type;
  std::string status;
  std::string message;

  bool operator==(const KubeCondition&) const = default;
};

struct KubeNode {
  std::string name;
  std::string resource_version;
  NodeSpec spec;        // With a label for each level, and every allocatable resource.
  bool managed = true;  // It passes --node-selector.
  bool cordoned = false;
  std::vector<KubeTaint> taints;
  std::vector<KubeCondition> conditions;
};

enum class PodPhase { pending, running, succeeded, failed };

struct PodDetails;  // The rest of what a PodPlan is computed from.

struct KubePod {
  std::string uid;
  std::string in_namespace;
  std::string name;
  std::string resource_version;
  std::string node;   // Empty until it is bound.
  bool ours = false;  // It names this scheduler.
  PodPhase phase = PodPhase::pending;
  bool deleting = false;
  bool gated = false;  // By scheduling gates.
  Time created;
  std::optional<Time> bound;    // When it was bound.
  std::optional<Time> ended;    // When its last container exited.
  std::string waiting_message;  // Of its PodScheduled condition, while that is False.
  std::shared_ptr<const PodDetails> details;

  [[nodiscard]] bool is_over() const { return phase == PodPhase::succeeded || phase == PodPhase::failed; }
  [[nodiscard]] std::string full_name() const { return in_namespace + "/" + name; }
};

// What a pod means to the engine. Another scheduler's pod has one too.
struct PodPlan {
  PodShape shape;      // Its effective request, and all its hard constraints.
  JobRequest request;  // All but the groups.
  std::string gang;    // Unique in the cluster. A pod on its own has its uid.
  int minimum = 1;     // Of the gang's pods, not counting those that have succeeded and will not be replaced.
  bool essential = false;  // It must be among the minimum, as a Ray head or a PyTorch master must.
  // Why it must stay pending: a constraint that cannot be evaluated, a missing claim or pod group, a mistake.
  std::string obstacle;
  std::string mistake;  // A label or annotation that is malformed, by name. Its shape is still right.
};

}  // namespace quoin::kube::inline cache
