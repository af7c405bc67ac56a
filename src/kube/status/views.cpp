#include "kube/status/views.hpp"

#include <algorithm>
#include <array>

#include "server/views.hpp"

namespace quoin {
namespace {

constexpr std::array kKubeActivityNames = {"unknown", "busy", "idle", "starved", "hung"};

// Only the driver knows of a pod that is missing, or of a constraint that cannot be evaluated.
Explanation explain_by_its_pods(const StageViews& views, const Job& job) {
  for (const std::string& uid : job.attempt ? std::vector<std::string>() : views.stage.pods_of(job.id)) {
    const KubePod* pod = views.cache.pod(uid);
    if (pod != nullptr && pod->node.empty()) return views.stage.why_waiting(uid);
  }
  return views.stage.engine().explain(views.stage.now(), job.id);
}

JobUseView measured_use_of(const StageViews& views, const Job& job) {
  const UsageVerdict verdict = views.stage.engine().usage(job.id);
  JobUseView view{.activity = kKubeActivityNames.at(static_cast<std::size_t>(verdict.activity)),
                  .starved_by = verdict.starved_by,
                  .idle_since = verdict.idle_since};
  if (verdict.activity == Activity::unknown) return view;
  for (const std::string& uid : views.stage.pods_of(job.id)) {
    const auto use = views.uses.find(uid);
    if (use == views.uses.end()) continue;
    view.gpus_used = view.gpus_used.value_or(0) + use->second.gpus_used;
    view.signal = use->second.signal;
  }
  return view;
}

void add_pod_devices(NodeView& node, int gpus, std::optional<JobId> job, const GpuFeed::PodUse* use) {
  GpuView gpu{.held = kOneGpu};
  if (job) gpu.jobs = {*job};
  if (use != nullptr) {
    gpu.used = use->gpus_used / use->gpus;
    gpu.signal = use->signal;
  }
  node.devices.insert(node.devices.end(), gpus, gpu);
}

void add_devices_in_use(const StageViews& views, std::map<std::string, NodeView>& nodes) {
  const auto node_of = [&](const std::string& uid) -> NodeView* {
    const KubePod* pod = views.cache.pod(uid);
    const auto node = pod == nullptr || pod->is_over() ? nodes.end() : nodes.find(pod->node);
    return node == nodes.end() ? nullptr : &node->second;
  };
  for (const JobId id : views.stage.jobs()) {
    const Job* job = views.stage.engine().find(id);
    if (job == nullptr || !job->attempt) continue;
    for (const std::string& uid : views.stage.pods_of(id)) {
      const std::optional<RankedPod> seat = views.stage.seat_of(uid);
      NodeView* node = node_of(uid);
      if (!seat || node == nullptr || seat->rank >= std::ssize(job->attempt->pods)) continue;
      const auto use = views.uses.find(uid);
      add_pod_devices(*node, job->request->groups[job->attempt->pods[seat->rank].group].shape.devices(), id,
                      use == views.uses.end() ? nullptr : &use->second);
    }
  }
  for (const auto& [uid, use] : views.uses) {
    NodeView* node = node_of(uid);
    if (node != nullptr && !views.stage.seat_of(uid)) add_pod_devices(*node, use.gpus, std::nullopt, &use);
  }
}

}  // namespace

std::vector<NodeView> StageViews::nodes() const {
  const Stranding stranding = stage.engine().stranding();
  std::vector<NodeSummary> summaries = stage.engine().nodes();
  std::erase_if(summaries, [&](const NodeSummary& summary) {
    const KubeNode* node = cache.node(summary.spec.name);
    return node == nullptr || !node->managed;
  });
  std::map<std::string, NodeView> by_name;
  for (const NodeSummary& node : summaries)
    by_name.emplace(node.spec.name, view_of(node, stranding.nodes[node.id.value()], StoredNode()));
  add_devices_in_use(*this, by_name);
  std::vector<NodeView> views;
  views.reserve(summaries.size());
  for (const NodeSummary& node : summaries) {
    NodeView& view = views.emplace_back(by_name.at(node.spec.name));
    while (whole_gpus(std::ssize(view.devices)) < view.gpus_held) view.devices.push_back({.held = kOneGpu});
    if (cache.node(view.name)->cordoned) view.reason = "cordoned";
    show_health(view, node.gates, {});
  }
  return views;
}

JobView StageViews::job(const Job& job) const {
  JobView view = view_of(StoredJob{.job = job});
  if (!job.attempt) {
    const Explanation explanation = explain_by_its_pods(*this, job);
    view.reason = explanation.reason;
    view.expected_start = explanation.start;
    return view;
  }
  view.started = job.attempt->began;
  view.use = measured_use_of(*this, job);
  for (int rank = 0; rank < std::ssize(job.attempt->pods); ++rank) {
    const Pod& pod = job.attempt->pods[rank];
    if (pod.state == PodState::placed)
      view.places.push_back({.pod = rank, .node = stage.node_name(pod.seat.node)});
  }
  return view;
}

WhyView StageViews::why(const Job& job) const {
  WhyView view = view_of(StoredJob{.job = job}, explain_by_its_pods(*this, job));
  view.gpus = job.request->gpus();
  if (job.attempt) {
    view.started = job.attempt->began;
    view.use = measured_use_of(*this, job);
  }
  return view;
}

OverviewFacts StageViews::overview(const std::vector<Level>& levels) const {
  OverviewFacts facts{.now = stage.now(), .features = {"why"}, .levels = levels, .nodes = nodes()};
  std::vector<std::pair<std::int64_t, JobId>> waiting;  // The highest priority first, and then the oldest.
  for (const JobId id : stage.jobs()) {
    const Job* one = stage.engine().find(id);
    if (one == nullptr) continue;
    if (one->attempt) {
      facts.running.push_back(job(*one));
    } else {
      waiting.emplace_back(-std::int64_t{one->request->priority}, id);
      facts.gpus_wanted += one->request->gpus();
    }
  }
  facts.jobs_waiting = std::ssize(waiting);
  std::vector<std::pair<std::int64_t, JobId>> shown(std::min(waiting.size(), kJobsInOverview));
  std::ranges::partial_sort_copy(waiting, shown);
  for (const auto& [rank, id] : shown) facts.first_waiting.push_back(job(*stage.engine().find(id)));
  return facts;
}

}  // namespace quoin
