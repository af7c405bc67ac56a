#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "kube/cache/objects.hpp"
#include "kube/client/api_server.hpp"

namespace quoin::kube::inline cache {

struct CacheChanges {
  std::set<std::string> nodes;    // By name. Each came, went, or changed in more than its heartbeat.
  std::vector<std::string> pods;  // By uid, each once. Each came, went, or may have another state or plan.
  // The node sets that are new or changed, by the name that shapes give. An unset one is no longer used.
  std::map<std::string, std::optional<std::vector<std::string>>> node_sets;
  bool budgets = false;  // A disruption budget changed.
};

// The watched objects, as in an informer's cache. It does no I/O.
class Cache {
 public:
  struct Options {
    std::string scheduler_name = "quoin";
    std::string node_selector;  // As kubectl takes it. Throws InputError if it is malformed.
    Cluster cluster;            // Its nodes only add resources and labels to those of the same name.
    Task on_change;             // Called when take_changes() has something new.
  };

  explicit Cache(Options options);
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  ~Cache();

  // One for each kind of object that it needs, with `on_listed` left for the caller.
  [[nodiscard]] std::vector<KubeWatch> watches();
  // Every node set that a plan names is given here, no later than the pod.
  [[nodiscard]] CacheChanges take_changes();

  // Null once it is gone. Valid until the next change.
  [[nodiscard]] const KubeNode* node(const std::string& name) const;
  [[nodiscard]] const KubePod* pod(const std::string& uid) const;
  [[nodiscard]] const KubePod* pod_named(const std::string& in_namespace, const std::string& name) const;
  void for_each_node(const std::function<void(const KubeNode&)>& visit) const;

  // As of the last take_changes().
  [[nodiscard]] PodPlan plan_of(const KubePod& pod) const;
  [[nodiscard]] std::string gang_of(const KubePod& pod) const;  // As in its plan, but cheaper.
  // The nodes that only a cordon keeps from the pod.
  [[nodiscard]] std::vector<std::string> cordoned_nodes_for(const std::string& uid) const;

  // The disruption budget that evicting all these together would break, if there is one.
  [[nodiscard]] std::optional<std::string> budget_against(std::span<const KubePod* const> pods) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace quoin::kube::inline cache
