#include "server/queries.hpp"

#include "base/format.hpp"
#include "server/views.hpp"

namespace quoin {
namespace {

std::optional<std::string> why_lost(Controller& controller, const StoredJob& record) {
  if (!record.is_seated()) return std::nullopt;
  for (const Pod& pod : record.job.attempt->pods) {
    if (pod.state != PodState::placed) continue;
    if (const std::optional<Time> since = controller.fleet().silent_since(pod.seat.node)) {
      return fmt::format("{} has been silent for {}", controller.fleet().nodes()[pod.seat.node].spec.name,
                         describe_span(controller.now() - *since));
    }
  }
  return std::nullopt;
}

}  // namespace

JobView describe_job(Controller& controller, const StoredJob& record) {
  JobView view = view_of(record);
  if (const std::optional<std::string> silence = why_lost(controller, record)) {
    view.lost = true;
    view.reason = *silence + (view.reason.empty() ? "" : "; ") + view.reason;
  }
  if (view.state != JobState::waiting) return view;
  Explanation explanation = controller.engine().explain(controller.now(), view.id);
  view.reason = controller.store_trouble().value_or(std::move(explanation.reason));
  view.expected_start = explanation.start;
  return view;
}

WhyView describe_why(Controller& controller, const StoredJob& record) {
  Explanation explanation = controller.engine().explain(controller.now(), record.job.id);
  if (const std::optional<std::string> silence = why_lost(controller, record)) {
    explanation.reason = "it is lost: " + *silence;
    explanation.remedy =
        "it may still run there, so it keeps its GPUs until the node's agent reports, or an admin runs "
        "`quoin dead`";
  }
  return view_of(record, explanation);
}

QueuesView describe_queues(Controller& controller) {
  Engine& engine = controller.engine();
  return view_of(engine.queues(controller.now()), controller.cluster().rules.settings.fair_share_window,
                 engine.prediction_error());
}

std::vector<NodeView> describe_nodes(Controller& controller) {
  const Stranding stranding = controller.engine().stranding();
  std::vector<NodeView> views;
  for (const NodeSummary& node : controller.engine().nodes()) {
    const StoredNode& stored = controller.fleet().nodes()[node.id];
    if (!stored.present) continue;
    NodeView& view = views.emplace_back(view_of(node, stranding.nodes[node.id.value()], stored));
    if (const std::optional<Time> since = controller.fleet().silent_since(node.id)) {
      view.state = NodeState::down;
      view.reason = fmt::format("silent for {}{}{}", describe_span(controller.now() - *since),
                                view.reason.empty() ? "" : "; ", view.reason);
    }
  }
  return views;
}

}  // namespace quoin
