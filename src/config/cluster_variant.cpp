#include "config/cluster_variant.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/cluster_file.hpp"

namespace quoin::inline config {
namespace {

using NodesByName = std::map<std::string_view, const NodeSpec*>;

// A shorthand says only how many nodes there are, so they are built like the cluster's own.
void build_like_base(std::vector<NodeSpec>& nodes, const Cluster& base) {
  const NodeSpec asked = nodes.front();
  std::set<std::string_view> models;
  for (const NodeSpec& node : base.nodes) {
    if (node.gpus > 0 && (asked.gpu_model.empty() || equal_ignoring_case(node.gpu_model, asked.gpu_model)))
      models.insert(node.gpu_model);
  }
  if (models.size() != 1) return;
  const auto like = std::ranges::find_if(base.nodes, [&](const NodeSpec& node) {
    return node.gpus == asked.gpus && node.gpu_model == *models.begin();
  });
  NodeSpec pattern = like == base.nodes.end() ? asked : *like;
  pattern.gpu_model = *models.begin();
  pattern.labels.clear();
  for (NodeSpec& node : nodes) {
    pattern.name = node.name;
    node = pattern;
  }
}

// A queue keeps those of its nodes that remain, and gains the new ones of a model that it had. One that had
// every node gains them all.
std::vector<std::string> nodes_carried_over(const QueueSpec& queue, const NodesByName& before,
                                            const std::vector<NodeSpec>& after, const std::string& file) {
  if (queue.nodes.empty()) return {};
  std::set<std::string_view> models;
  for (const std::string& name : queue.nodes) {
    if (const auto node = before.find(name); node != before.end()) models.insert(node->second->gpu_model);
  }
  std::vector<std::string> names;
  for (const NodeSpec& node : after) {
    const bool belongs = before.contains(node.name) ? std::ranges::binary_search(queue.nodes, node.name)
                                                    : models.contains(node.gpu_model);
    if (belongs || queue.nodes.size() == before.size()) names.push_back(node.name);
  }
  if (names.empty()) {
    throw InputError(
        fmt::format("{}: the queue {} is left with no node. Keep one of its nodes or its GPU model, or give "
                    "it `nodes` under `queues`",
                    file, in_quotes(queue.name)));
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace

Cluster load_variant(const std::string& file_or_shorthand, const Cluster& base, QueueOrigin origin,
                     const Encoding& encoding) {
  SiteFile site = load_site(file_or_shorthand, encoding, base);
  Cluster variant = std::move(site.cluster);
  if (site.is_shorthand) build_like_base(variant.nodes, base);

  NodesByName before;
  for (const NodeSpec& node : base.nodes) before.emplace(node.name, &node);
  for (NodeSpec& node : variant.nodes) {
    const auto same = before.find(node.name);
    if (same != before.end()) node.labels.insert(same->second->labels.begin(), same->second->labels.end());
  }
  if (site.lists_queues && !site.takes_any_queue && origin == QueueOrigin::declared) return variant;

  std::vector<QueueSpec>& queues = variant.rules.queues;
  if (!site.lists_queues) queues.clear();
  for (const QueueSpec& old : base.rules.queues) {
    auto queue = std::ranges::find(queues, old.name, &QueueSpec::name);
    std::vector<std::string> nodes = queue == queues.end() ? std::vector<std::string>() : queue->nodes;
    if (queue == queues.end()) queue = queues.insert(queue, old);
    // Slurm's list says which nodes a partition has, and nothing of its limits.
    if (site.takes_any_queue) *queue = old;
    queue->nodes =
        nodes.empty() ? nodes_carried_over(old, before, variant.nodes, file_or_shorthand) : std::move(nodes);
  }
  return variant;
}

}  // namespace quoin::inline config
