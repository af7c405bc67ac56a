// The Kubernetes driver's side of the views in live/views.hpp.
#include "live/views.hpp"

#include "kube/scheduler.hpp"

namespace quoin::kube {
namespace {

void add_pod_devices(NodeView& node, int gpus, std::optional<JobId> job, const GpuFeed::PodUse* use) {
  GpuView gpu{.held = kOneGpu};
  if (job) gpu.jobs = {*job};
  if (use != nullptr) {
    gpu.used = use->gpus_used / use->gpus;
    gpu.signal = use->signal;
  }
  node.devices.insert(node.devices.end(), gpus, gpu);
}

}  // namespace

std::vector<const Job*> Scheduler::open_jobs() {
  std::vector<const Job*> jobs;
  for (const JobId id : gangs_.jobs()) jobs.push_back(engine_.find(id));
  return jobs;
}

std::optional<JobStatus> Scheduler::find_job(JobId id) {
  const Job* job = engine_.find(id);
  if (job == nullptr) return std::nullopt;
  JobStatus status{.job = *job};
  if (!job->attempt) return status;
  status.started = job->attempt->began;
  status.use = measured_use_of(*job);
  for (int rank = 0; rank < std::ssize(job->attempt->pods); ++rank) {
    const Pod& pod = job->attempt->pods[rank];
    if (pod.state == PodState::placed)
      status.places.push_back({.pod = rank, .node = node_name(pod.seat.node)});
  }
  return status;
}

// Only the driver knows of a pod that is missing, or of a constraint that cannot be evaluated.
Explanation Scheduler::explain(const Job& job) {
  for (const std::string& uid : job.attempt ? std::vector<std::string>() : gangs_.pods_of(job.id)) {
    const KubePod* pod = cache_.pod(uid);
    if (pod != nullptr && pod->node.empty()) return gangs_.why_waiting(uid);
  }
  return LiveDriver::explain(job);
}

JobUseView Scheduler::measured_use_of(const Job& job) {
  const UsageVerdict verdict = engine_.usage(job.id);
  JobUseView view;
  show_verdict(view, verdict);
  if (verdict.activity == Activity::unknown) return view;
  for (const std::string& uid : gangs_.pods_of(job.id)) {
    const auto use = uses_.find(uid);
    if (use == uses_.end()) continue;
    view.gpus_used = view.gpus_used.value_or(0) + use->second.gpus_used;
    view.signal = use->second.signal;
  }
  return view;
}

// Which card a pod has is not known, so a node's pods fill its GPUs from the first.
void Scheduler::add_devices_in_use(std::map<std::string, NodeView>& nodes) const {
  const auto node_of = [&](const std::string& uid) -> NodeView* {
    const KubePod* pod = cache_.pod(uid);
    const auto node = pod == nullptr || pod->is_over() ? nodes.end() : nodes.find(pod->node);
    return node == nodes.end() ? nullptr : &node->second;
  };
  for (const JobId id : gangs_.jobs()) {
    const Job* job = engine_.find(id);
    if (!job->attempt) continue;
    for (const std::string& uid : gangs_.pods_of(id)) {
      const std::optional<RankedPod> seat = gangs_.seat_of(uid);
      NodeView* node = node_of(uid);
      if (!seat || node == nullptr || seat->rank >= std::ssize(job->attempt->pods)) continue;
      const auto use = uses_.find(uid);
      add_pod_devices(*node, job->request->groups[job->attempt->pods[seat->rank].group].shape.devices(), id,
                      use == uses_.end() ? nullptr : &use->second);
    }
  }
  for (const auto& [uid, use] : uses_) {
    NodeView* node = node_of(uid);
    if (node != nullptr && !gangs_.seat_of(uid)) add_pod_devices(*node, use.gpus, std::nullopt, &use);
  }
}

std::vector<NodeView> Scheduler::describe_nodes() {
  const Stranding stranding = engine_.stranding();
  std::vector<NodeSummary> summaries = engine_.nodes();
  std::erase_if(summaries, [&](const NodeSummary& summary) {
    const KubeNode* node = cache_.node(summary.spec.name);
    return node == nullptr || !node->managed;
  });
  std::map<std::string, NodeView> by_name;
  for (const NodeSummary& node : summaries) by_name.emplace(node.spec.name, view_of(node, stranding));
  add_devices_in_use(by_name);
  std::vector<NodeView> views;
  views.reserve(summaries.size());
  for (const NodeSummary& node : summaries) {
    NodeView& view = views.emplace_back(by_name.at(node.spec.name));
    while (whole_gpus(std::ssize(view.devices)) < view.gpus_held) view.devices.push_back({.held = kOneGpu});
    if (cache_.node(view.name)->cordoned) view.reason = "cordoned";
    show_health(view, node.gates, {});
  }
  return views;
}

}  // namespace quoin::kube
