#include "sim/energy.hpp"

#include <algorithm>
#include <vector>

#include "model/power.hpp"

namespace quoin::sim {
namespace {

constexpr double kJoulesPerKwh = 3.6e6;

// One node's use over time. It must be given its pods by falling end.
class NodeMeter {
 public:
  NodeMeter(const NodeSpec& node, Time begin, Time end)
      : node_(&node), begin_(begin), end_(end), counted_from_(node.gpus, end) {}

  void add(const PodRecord& pod, Time end, MilliCpus cpus) {
    // Tenants of one GPU overlap, and it draws the same for one as for many.
    for (const int device : pod.seat.devices) {
      Time& counted_from = counted_from_[device];
      if (pod.start >= counted_from) continue;
      busy_gpu_seconds_ += in_seconds(std::min(end, counted_from) - pod.start);
      counted_from = pod.start;
    }
    if (!node_->cpus || cpus == MilliCpus() || pod.start == end) return;
    cpu_changes_.emplace_back(pod.start, cpus);
    cpu_changes_.emplace_back(end, cpus * -1);
  }

  double joules() {
    const GpuWatts each = gpu_watts(*node_);
    double total =
        in_seconds(end_ - begin_) * node_->gpus * each.idle + busy_gpu_seconds_ * (each.full - each.idle);
    std::ranges::sort(cpu_changes_);
    Time since = begin_;
    MilliCpus held;
    for (const auto& [time, change] : cpu_changes_) {
      total += in_seconds(time - since) * socket_watts(*node_, held);
      since = time;
      held += change;
    }
    return total + in_seconds(end_ - since) * socket_watts(*node_, held);
  }

 private:
  const NodeSpec* node_;
  Time begin_;
  Time end_;
  std::vector<Time> counted_from_;  // By device: its busy time after this is in the total.
  double busy_gpu_seconds_ = 0;
  std::vector<std::pair<Time, MilliCpus>> cpu_changes_;
};

}  // namespace

double modelled_energy_kwh(const Trace& trace, const Cluster& cluster, const History& history) {
  std::vector<NodeMeter> meters;
  meters.reserve(cluster.nodes.size());
  for (const NodeSpec& node : cluster.nodes) meters.emplace_back(node, history.begin, history.end);
  for (std::size_t left = history.attempts.size(); left > 0; --left) {
    const AttemptRecord& attempt = history.attempts[left - 1];
    for (const PodRecord& pod : attempt.pods) {
      const PodShape& shape = trace.jobs[attempt.job].request->shape_of_pod(pod.pod);
      meters[pod.seat.node.value()].add(pod, attempt.end, shape.cpus.value_or(MilliCpus()));
    }
  }
  double joules = 0;
  for (NodeMeter& meter : meters) joules += meter.joules();
  return joules / kJoulesPerKwh;
}

}  // namespace quoin::sim
