#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "workload/synthetic_parts.hpp"

namespace quoin::inline workload {
namespace {

constexpr int kProjectsPerQueue = 12;
constexpr int kMixedUsers = 40;
constexpr const char* kStorage = "storage_mbps";
constexpr int kNodeStorageMbps = 6000;

// GPU utilization in percent, from the AcmeTrace data (Shanghai AI Laboratory, CC-BY 4.0). Seren's is
// bimodal: 0 up to the 30th percentile, and then this. Philly's has the middle that Seren's lacks.
constexpr auto kSerenBusy = std::to_array<CurvePoint>({{35, 83}, {40, 97}, {50, 99}, {80, 100}, {100, 100}});
constexpr auto kPhillyMiddle = std::to_array<CurvePoint>({{45, 37}, {55, 58}, {65, 79}});
constexpr auto kPhillyLow = std::to_array<CurvePoint>({{35, 6}, {40, 22}});

enum class Rhythm { steady, bursts, daily, abandoned };

// A queue, and what its jobs are like.
struct MixedQueue {
  std::string_view name;
  int per_thousand_jobs = 0;
  Duration typical;
  int priority = 0;
  std::vector<int> milli_gpus = {1000};  // For each pod.
  std::vector<int> pods = {1};
  Rhythm rhythm = Rhythm::steady;
  int gpu_gibibytes = 0;  // The most that one really uses.
  bool states_gpu_memory = false;
  int storage_mbps = 0;  // Likewise, for each pod.
  bool pinned = false;   // The others checkpoint.
};

std::vector<MixedQueue> mixed_queues() {
  return {
      {.name = "sweep",
       .per_thousand_jobs = 590,
       .typical = 3h,
       .gpu_gibibytes = 36,
       .states_gpu_memory = true},
      {.name = "eval",
       .per_thousand_jobs = 230,
       .typical = 5h,
       .milli_gpus = {125, 250, 500},
       .gpu_gibibytes = 10,
       .states_gpu_memory = true},
      {.name = "vision",
       .per_thousand_jobs = 110,
       .typical = 3h,
       .priority = 10,
       .gpu_gibibytes = 40,
       .storage_mbps = 2400},
      {.name = "notebook",
       .per_thousand_jobs = 32,
       .typical = 16h,
       .priority = 50,
       .rhythm = Rhythm::bursts,
       .gpu_gibibytes = 20,
       .pinned = true},
      {.name = "finetune",
       .per_thousand_jobs = 17,
       .typical = 4h,
       .priority = 10,
       .milli_gpus = {1000, 2000},
       .pods = {4, 8},
       .gpu_gibibytes = 72},
      {.name = "serve",
       .per_thousand_jobs = 10,
       .typical = 36h,
       .priority = 60,
       .rhythm = Rhythm::daily,
       .gpu_gibibytes = 36,
       .pinned = true},
      {.name = "forgotten",
       .per_thousand_jobs = 5,
       .typical = 14h,
       .priority = 10,
       .milli_gpus = {2000, 4000, 8000},
       .rhythm = Rhythm::abandoned,
       .gpu_gibibytes = 72},
      {.name = "pretrain",
       .per_thousand_jobs = 4,
       .typical = 9h,
       .priority = 20,
       .milli_gpus = {8000},
       .pods = {2, 4, 4, 8},
       .gpu_gibibytes = 78,
       .storage_mbps = 1600},
      {.name = "urgent",
       .per_thousand_jobs = 2,
       .typical = 90min,
       .priority = 100,
       .milli_gpus = {8000},
       .pods = {2, 4},
       .gpu_gibibytes = 78,
       .pinned = true},
  };
}

// A job that recurs under one name, and takes the same each time.
struct MixedProject {
  std::shared_ptr<const JobRequest> request;
  Behaviour behaviour;  // With its typical duration.
  Rhythm rhythm = Rhythm::steady;
};

PodGroup draw_pod_group(const MixedQueue& queue, int nodes, Random& random) {
  const MilliGpus gpus(random.pick(queue.milli_gpus));
  const auto in_half_the_cluster = static_cast<int>(whole_gpus(nodes) * kSyntheticNodeGpus / 2 / gpus);
  const int pods = std::min(random.pick(queue.pods), std::max(in_half_the_cluster, 1));
  const PodShape shape{
      .gpus = gpus, .cpus = MilliCpus(10 * gpus.count()), .memory = gibibytes(160) * gpus.count() / 1000};
  return {.shape = shape, .count = pods, .minimum = pods};
}

MixedProject draw_project(const MixedQueue& queue, int number, int nodes, Random& random) {
  JobRequest request{.name = fmt::format("{}-{}", queue.name, number + 1),
                     .queue = std::string(queue.name),
                     .priority = queue.priority};
  request.user = fmt::format("user{}", random.between(1, kMixedUsers));
  request.groups = {draw_pod_group(queue, nodes, random)};
  PodShape& shape = request.groups.front().shape;
  const bool gang = request.pods() > 1;

  Behaviour behaviour{.duration = scaled(queue.typical, heavy_tailed(random, 1))};
  request.time_limit = loose_limit(behaviour.duration, random);
  behaviour.gpu_memory_used = gibibytes(random.between(queue.gpu_gibibytes / 2, queue.gpu_gibibytes));
  if (queue.states_gpu_memory) shape.gpu_memory = gibibytes(queue.gpu_gibibytes);
  if (gang) behaviour.comm = random.between(15, 35) / 100.0;
  if (queue.pinned) {
    request.preemptible = Preemptible::no;
  } else {
    request.checkpoint = random.pick<Duration>({15min, 30min});
    behaviour.startup = gang ? 90s : 30s;
    behaviour.stop_time = gang ? 20s : 5s;
  }
  if (queue.storage_mbps > 0) {
    const Amount used =
        whole_amount(random.between(queue.storage_mbps / 200, queue.storage_mbps / 100)) * 100;
    const bool asks_too_little = !gang && number % 3 == 0;
    behaviour.uses[kStorage] = used;
    shape.needs[kStorage] = asks_too_little ? used / 4 : used;
  }
  return {std::make_shared<const JobRequest>(std::move(request)), behaviour, queue.rhythm};
}

MilliGpus draw_level(std::span<const CurvePoint> percents, MilliGpus share, Random& random) {
  return share * static_cast<std::int64_t>(10 * draw_from(percents, random)) / 1000;
}

std::vector<UsagePhase> draw_phases(Rhythm rhythm, Duration duration, MilliGpus share, Random& random) {
  const MilliGpus busy = draw_level(
      rhythm == Rhythm::daily ? std::span<const CurvePoint>(kPhillyMiddle) : kSerenBusy, share, random);
  switch (rhythm) {
    case Rhythm::steady:
      return {{duration, busy}};
    case Rhythm::daily:
      return {{10h, busy}, {14h, draw_level(kPhillyLow, share, random)}};
    case Rhythm::abandoned:
      return {{scaled(duration, random.between(10, 30) / 100.0), busy}, {duration, MilliGpus()}};
    case Rhythm::bursts:
      break;
  }
  std::vector<UsagePhase> phases;
  for (int burst = 0; burst < 3; ++burst) {
    phases.push_back({scaled(8min, heavy_tailed(random, 3)), busy});
    phases.push_back({scaled(75min, heavy_tailed(random, 3)), MilliGpus()});
  }
  return phases;
}

TraceJob draw_job_of(const MixedProject& project, Random& random) {
  TraceJob job{.request = project.request, .behaviour = project.behaviour};
  Duration& duration = job.behaviour.duration;
  duration = std::min(scaled(duration, heavy_tailed(random, 3)), *job.request->time_limit);
  job.behaviour.usage = draw_phases(project.rhythm, duration, job.request->shape_of_pod(0).share(), random);
  return job;
}

Cluster mixed_cluster(int nodes) {
  Cluster cluster = synthetic_cluster(nodes);
  cluster.rules.levels = {{"nvlink", 2.0}, {"rack", 2.6}};
  for (int at = 0; at < nodes; ++at) {
    cluster.nodes[at].labels["nvlink"] = fmt::format("d{}", at / 2 + 1);
    cluster.nodes[at].resources[kStorage] = whole_amount(kNodeStorageMbps);
  }
  return cluster;
}

}  // namespace

Generated generate_mixed(const GeneratorOptions& options) {
  Random random(options.seed);
  std::vector<MixedProject> projects;
  std::vector<std::size_t> first_projects;  // Of each queue, as many times as it has jobs in a thousand.
  for (const MixedQueue& queue : mixed_queues()) {
    first_projects.insert(first_projects.end(), queue.per_thousand_jobs, projects.size());
    for (int number = 0; number < kProjectsPerQueue; ++number)
      projects.push_back(draw_project(queue, number, options.nodes, random));
  }

  Trace trace{.format = "native", .synthetic = true};
  trace.jobs.reserve(options.jobs);
  while (std::ssize(trace.jobs) < options.jobs) {
    const std::size_t first = random.pick(first_projects);
    const MixedProject& project = projects[first + random.between(0, kProjectsPerQueue - 1)];
    trace.jobs.push_back(draw_job_of(project, random));
  }
  draw_arrivals(trace.jobs, std::vector(options.jobs, 1), options, random);
  return {mixed_cluster(options.nodes), std::move(trace)};
}

}  // namespace quoin::inline workload
