#include "config/cluster_variant.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/cluster_file.hpp"

namespace quoin {
namespace {

using NodesByName = std::map<std::string_view, const NodeSpec*>;

// A queue keeps those of its nodes that remain, and gains the new ones of a model that it had.
std::vector<std::string> nodes_carried_over(const QueueSpec& queue, const NodesByName& before,
                                            const std::vector<NodeSpec>& after) {
  std::set<std::string_view> models;
  for (const std::string& name : queue.nodes) {
    if (const auto node = before.find(name); node != before.end()) models.insert(node->second->gpu_model);
  }
  std::vector<std::string> names;
  for (const NodeSpec& node : after) {
    const bool belongs = before.contains(node.name) ? std::ranges::binary_search(queue.nodes, node.name)
                                                    : models.contains(node.gpu_model);
    if (belongs) names.push_back(node.name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace

Cluster load_variant(const std::string& file_or_shorthand, const Cluster& base) {
  Cluster variant = load_cluster_over(file_or_shorthand, base);
  if (variant.nodes.empty()) throw InputError(file_or_shorthand, 1, "the file lists no 'nodes'");
  if (variant.nodes == base.nodes) return variant;

  NodesByName before;
  for (const NodeSpec& node : base.nodes) before.emplace(node.name, &node);
  for (NodeSpec& node : variant.nodes) {
    const auto same = before.find(node.name);
    if (same != before.end()) node.labels.insert(same->second->labels.begin(), same->second->labels.end());
  }
  for (QueueSpec& queue : variant.rules.queues) {
    const auto same = std::ranges::find(base.rules.queues, queue.name, &QueueSpec::name);
    if (queue.nodes.empty() || same == base.rules.queues.end() || same->nodes != queue.nodes) continue;
    queue.nodes = nodes_carried_over(queue, before, variant.nodes);
    if (queue.nodes.empty()) {
      throw InputError(
          fmt::format("{}: the queue {} is left with no node. Keep one of its nodes or its GPU model, or "
                      "list `queues` too",
                      file_or_shorthand, in_quotes(queue.name)));
    }
  }
  return variant;
}

}  // namespace quoin
