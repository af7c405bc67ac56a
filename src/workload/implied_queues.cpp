#include "workload/implied_queues.hpp"

#include <algorithm>
#include <set>

#include "base/format.hpp"

namespace quoin::inline workload {

void adopt_implied_queues(Trace& trace, Cluster& cluster) {
  std::vector<QueueSpec>& declared = cluster.rules.queues;
  std::set<std::string_view> names;
  for (const NodeSpec& node : cluster.nodes) names.insert(node.name);

  std::vector<QueueSpec> adopted;
  for (QueueSpec queue : trace.queues) {
    if (std::ranges::count(declared, queue.name, &QueueSpec::name) > 0) continue;
    std::erase_if(queue.nodes, [&](const std::string& node) { return !names.contains(node); });
    adopted.push_back(std::move(queue));
  }
  const auto confined =
      std::ranges::count_if(adopted, [](const QueueSpec& queue) { return !queue.nodes.empty(); });
  if (confined > 0) {
    trace.notes.push_back(
        fmt::format("The cluster does not list the nodes of {}. Jobs there stay on the nodes that the "
                    "history shows them using.",
                    plural(confined, "partition")));
  }
  if (confined < std::ssize(adopted) && trace.queues.size() > 1) {
    trace.notes.push_back(fmt::format(
        "The cluster has none of the nodes that the history shows for {}. Jobs there may use any node.",
        plural(std::ssize(adopted) - confined, "partition")));
  }
  // With no queues declared, any queue is accepted on any node as it is.
  if (confined > 0 || !declared.empty()) declared.insert(declared.end(), adopted.begin(), adopted.end());
}

std::int64_t admit_queues_of(const Trace& trace, Cluster& cluster) {
  std::vector<QueueSpec>& declared = cluster.rules.queues;
  if (declared.empty()) return 0;
  std::set<std::string_view> lacking;
  for (const TraceJob& job : trace.jobs) lacking.insert(job.request->queue);
  for (const QueueSpec& queue : declared) lacking.erase(queue.name);
  for (const std::string_view name : lacking) declared.push_back({.name = std::string(name)});
  return std::ssize(lacking);
}

void admit_every_queue(Trace& trace, Cluster& cluster) {
  const std::int64_t admitted = admit_queues_of(trace, cluster);
  if (admitted == 0) return;
  trace.notes.push_back(
      fmt::format("The cluster has no partition for {} of the trace. Jobs there may use any node.",
                  plural(admitted, "queue")));
}

}  // namespace quoin::inline workload
