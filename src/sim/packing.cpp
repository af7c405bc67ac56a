#include "sim/packing.hpp"

#include "core/engine.hpp"
#include "model/power.hpp"

namespace quoin::sim {
namespace {

// A pod starts at once or never, so all that concerns waiting is off.
Rules placement_only(const Rules& site) {
  Rules rules{.levels = site.levels, .settings = site.settings};
  Settings& settings = rules.settings;
  settings.preemption = settings.defragment = settings.health = settings.quotas = false;
  settings.topology_wait = {};
  settings.backfill = Backfill::none;
  settings.order = "arrival";
  settings.foresight = Foresight::time_limits;
  return rules;
}

// What the pods placed so far hold.
class PackedCluster {
 public:
  explicit PackedCluster(std::span<const NodeSpec> nodes) : nodes_(nodes), loads_(nodes.size()) {}

  void add(const PodShape& pod, const std::optional<Seat>& seat) {
    if (!seat) {
      ++unplaced_;
      return;
    }
    Load& load = loads_[seat->node.value()];
    load.busy = load.busy | seat->devices;
    load.cpus += pod.cpus.value_or(MilliCpus());
    allocated_ += pod.gpus;
  }

  [[nodiscard]] PackingFigures figures() const {
    PackingFigures figures{.allocated = in_gpus(allocated_) / in_gpus(gpu_capacity(nodes_)),
                           .unplaced = unplaced_};
    for (std::size_t node = 0; node < nodes_.size(); ++node)
      figures.power_watts += node_watts(nodes_[node], loads_[node].busy.size(), loads_[node].cpus);
    return figures;
  }

 private:
  struct Load {
    DeviceSet busy;
    MilliCpus cpus;
  };

  std::span<const NodeSpec> nodes_;
  std::vector<Load> loads_;
  MilliGpus allocated_;
  std::int64_t unplaced_ = 0;
};

}  // namespace

PodSeats pack(const PodList& pods, const Cluster& cluster, std::vector<MixEntry> mix) {
  const Time now;
  core::Engine engine(placement_only(cluster.rules), kReplayDriver);
  for (std::size_t node = 0; node < cluster.nodes.size(); ++node)
    engine.apply(now, NodeReported{NodeId(node), cluster.nodes[node]});
  engine.apply(now, MixKnown{std::move(mix)});
  engine.apply(now, PictureComplete{});

  PodSeats seats(pods.size());
  for (std::size_t pod = 0; pod < pods.size(); ++pod) {
    const JobId job(pod + 1);
    engine.apply(now, JobSubmitted{job, pods[pod].request});
    for (const Decision& decision : engine.schedule(now)) {
      if (const auto* start = std::get_if<Start>(&decision)) seats[pod] = start->pods.front().seat;
    }
    if (!seats[pod]) engine.apply(now, JobCancelled{job});
  }
  return seats;
}

MilliGpus gpu_capacity(std::span<const NodeSpec> nodes) {
  MilliGpus capacity;
  for (const NodeSpec& node : nodes) capacity += whole_gpus(node.gpus);
  return capacity;
}

PackingResult measure_packing(const PodList& pods, std::span<const NodeSpec> nodes, const PodSeats& seats) {
  const MilliGpus capacity = gpu_capacity(nodes);
  PackedCluster cluster(nodes);
  PackingResult result;
  MilliGpus arrived;
  for (std::size_t pod = 0; pod < pods.size(); ++pod) {
    cluster.add(pods[pod].shape(), seats[pod]);
    arrived += pods[pod].shape().gpus;
    const std::int64_t percent = arrived * 10 / capacity * 10;
    if (result.tenths.empty() || result.tenths.back().percent < percent)
      result.tenths.push_back({percent, cluster.figures()});
  }
  result.arrived = in_gpus(arrived) / in_gpus(capacity);
  result.last = cluster.figures();
  return result;
}

}  // namespace quoin::sim
