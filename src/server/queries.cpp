#include "server/queries.hpp"

#include <algorithm>
#include <unordered_map>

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

struct BookedOnGpu {
  MilliGpus share;
  Bytes memory;
};

// A GPU that is in use outside Quoin counts as held, and one that is skipped does not. The engine also books
// a guest or a foreign process on top of the GPU's owner, but no GPU is held more than once.
void correct_held(NodeView& node, GpuView& gpu, BookedOnGpu booked) {
  const Bytes capacity = node.gpu_memory.value_or(Bytes());
  const bool is_skipped = gpu.health == "skipped";
  if (!gpu.foreign_users.empty()) {
    gpu.held = kOneGpu;
    booked = {booked.share + kOneGpu, booked.memory + capacity};
  }
  const MilliGpus extra = is_skipped ? kOneGpu : std::max(booked.share - kOneGpu, MilliGpus());
  const Bytes extra_memory = is_skipped ? capacity : std::max(booked.memory - capacity, Bytes());
  node.gpus_held = std::max(node.gpus_held - extra, MilliGpus());
  if (node.gpu_memory) node.gpu_memory_held = std::max(node.gpu_memory_held - extra_memory, Bytes());
}

void add_holders(const JobTable& jobs, const std::map<NodeId, NodeView*>& nodes) {
  std::unordered_map<const GpuView*, BookedOnGpu> booked;
  for (const auto& [id, record] : jobs.open()) {
    if (!record.is_seated()) continue;
    const Attempt& attempt = *record.job.attempt;
    for (const Pod& pod : attempt.pods) {
      if (pod.state != PodState::placed || !nodes.contains(pod.seat.node)) continue;
      NodeView& node = *nodes.at(pod.seat.node);
      for (const int device : pod.seat.devices& DeviceSet::first(node.gpus)) {
        GpuView& gpu = node.devices[device];
        const bool is_owner = attempt.role == Role::owner;
        if (std::ranges::count(gpu.jobs, id) == 0)
          gpu.jobs.insert(is_owner ? gpu.jobs.begin() : gpu.jobs.end(), id);
        const PodShape& shape = record.job.request->groups[pod.group].shape;
        const MilliGpus share = shape.is_share_by_memory() && node.gpu_memory
                                    ? MilliGpus(*shape.gpu_memory * kOneGpu.count() / *node.gpu_memory)
                                    : shape.share();
        gpu.held = std::min(gpu.held + share, kOneGpu);
        booked[&gpu].share += shape.share();
        booked[&gpu].memory +=
            shape.gpu_memory.value_or(node.gpu_memory.value_or(Bytes()) * share.count() / kOneGpu.count());
      }
    }
  }
  for (const auto& [id, node] : nodes) {
    for (GpuView& gpu : node->devices) correct_held(*node, gpu, booked[&gpu]);
  }
}

}  // namespace

JobView describe_job(Controller& controller, const StoredJob& record) {
  JobView view = view_of(record);
  if (record.is_seated()) view.use = controller.use().view_of(record.job);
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
  WhyView view = view_of(record, explanation);
  view.gpus = record.job.request->gpus();
  if (record.is_seated()) view.use = controller.use().view_of(record.job);
  return view;
}

QueuesView describe_queues(Controller& controller) {
  Engine& engine = controller.engine();
  return view_of(engine.queues(controller.now()), controller.cluster().rules.settings.fair_share_window,
                 engine.prediction_error());
}

std::vector<NodeView> describe_nodes(Controller& controller) {
  const Stranding stranding = controller.engine().stranding();
  std::vector<NodeView> views;
  views.reserve(controller.fleet().nodes().all().size());
  std::map<NodeId, NodeView*> by_id;
  for (const NodeSummary& node : controller.engine().nodes()) {
    const StoredNode& stored = controller.fleet().nodes()[node.id];
    if (!stored.present) continue;
    NodeView& view = views.emplace_back(view_of(node, stranding.nodes[node.id.value()], stored));
    view.devices = controller.use().devices_of(node.id, controller.now());
    by_id.emplace(node.id, &view);
    show_health(view, node.gates, controller.fleet().health().being_probed(node.id));
    if (const std::optional<Time> since = controller.fleet().silent_since(node.id)) {
      view.state = NodeState::down;
      view.reason = fmt::format("silent for {}{}{}", describe_span(controller.now() - *since),
                                view.reason.empty() ? "" : "; ", view.reason);
    }
  }
  add_holders(controller.jobs(), by_id);
  return views;
}

}  // namespace quoin
