#include "workload/synthetic_parts.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace quoin::inline workload {
namespace {

// Arrivals are three times as frequent from 08:00 to 20:00 as at night.
Time draw_arrival(Duration window, Random& random) {
  while (true) {
    const Duration at = random.between<std::int64_t>(0, window / 1s) * 1s;
    const bool daytime = at % 24h < 12h;  // The trace begins at 08:00.
    if (daytime || random.chance(1.0 / 3)) return Time(at);
  }
}

}  // namespace

Duration scaled(Duration span, double factor) {
  return std::max<std::int64_t>(1, static_cast<std::int64_t>(in_seconds(span) * factor)) * 1s;
}

// A ratio of two uniform draws.
double heavy_tailed(Random& random, double widest) {
  const double above = random.fraction() + 1 / widest;
  return above / (random.fraction() + 1 / widest);
}

Duration loose_limit(Duration typical, Random& random) {
  const Duration wanted = typical * random.between(4, 12);
  for (const Duration limit : {1h, 4h, 12h, 24h, 48h}) {
    if (limit >= wanted) return limit;
  }
  return 7 * 24h;
}

double draw_from(std::span<const CurvePoint> curve, Random& random) {
  const double percentile =
      curve.front().percentile + random.fraction() * (curve.back().percentile - curve.front().percentile);
  std::size_t above = 1;
  while (above + 1 < curve.size() && curve[above].percentile < percentile) ++above;
  const CurvePoint& low = curve[above - 1];
  const CurvePoint& high = curve[above];
  return low.value +
         (high.value - low.value) * (percentile - low.percentile) / (high.percentile - low.percentile);
}

Cluster synthetic_cluster(int nodes) {
  Cluster cluster{.rules = {.levels = {{"rack", 1.5}}}, .synthetic = true};
  const std::size_t width = std::to_string(nodes).size();
  for (int at = 0; at < nodes; ++at) {
    cluster.nodes.push_back({.name = fmt::format("gpu{:0{}}", at + 1, width),
                             .gpus = kSyntheticNodeGpus,
                             .gpu_model = "H100",
                             .gpu_memory = gibibytes(80),
                             .cpus = whole_cpus(112),
                             .memory = gibibytes(2048),
                             .labels = {{"rack", fmt::format("r{}", at / kNodesPerRack + 1)}}});
  }
  return cluster;
}

void draw_arrivals(std::vector<TraceJob>& jobs, const std::vector<int>& bursts,
                   const GeneratorOptions& options, Random& random) {
  constexpr double kLongestWindow = in_seconds(std::chrono::years(100));
  double gpu_seconds = 0;
  for (const TraceJob& job : jobs)
    gpu_seconds += in_gpus(job.request->gpus()) * in_seconds(job.behaviour.duration);
  const double seconds = gpu_seconds / (options.load * options.nodes * kSyntheticNodeGpus);
  const Duration window = scaled(1s, std::min(seconds, kLongestWindow));
  auto job = jobs.begin();
  for (const int burst : bursts) {
    const Time arrival = draw_arrival(window, random);
    for (int left = burst; left > 0; --left) (job++)->submit = arrival;
  }
  sort_by_submit(jobs);
  for (std::size_t at = 0; at < jobs.size(); ++at) jobs[at].id = std::to_string(at + 1);
}

}  // namespace quoin::inline workload
