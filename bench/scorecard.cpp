#include <algorithm>
#include <cmath>
#include <future>

#include "base/format.hpp"
#include "bench/bench.hpp"
#include "bench/histories.hpp"
#include "config/cluster_file.hpp"
#include "config/policy.hpp"
#include "sim/replay.hpp"

namespace quoin {
namespace {

// The mean, the mean weighted by GPUs, the 99th percentile and the longest.
using Figures = std::array<double, 4>;

Cluster cluster_for(const PublicHistory& history, int nodes, const Settings& settings = {}) {
  Cluster cluster = load_cluster(fmt::format("{}x{}", nodes, history.node_gpus));
  cluster.rules.settings = settings;
  return cluster;
}

// A job's delay is its end, less its submit time and its duration, so evictions count.
Figures delays_under(const Trace& trace, const Cluster& cluster) {
  const sim::History history = sim::replay(trace, cluster, {});
  std::vector<double> delays;
  Figures sums{};
  double gpus = 0;
  for (const TraceJob& job : trace.jobs) {
    const double delay =
        in_seconds(history.jobs[delays.size()].finished - job.submit - job.behaviour.duration);
    delays.push_back(delay);
    sums[0] += delay;
    sums[1] += delay * in_gpus(job.request->gpus());
    gpus += in_gpus(job.request->gpus());
  }
  std::ranges::sort(delays);
  return {sums[0] / static_cast<double>(delays.size()), sums[1] / gpus, delays[delays.size() * 99 / 100],
          delays.back()};
}

Figures ratios_to_backfill(const Trace& trace, const PublicHistory& history, int nodes,
                           const Settings& settings) {
  auto baseline = std::async(delays_under, std::cref(trace),
                             cluster_for(history, nodes, with_preset({}, "backfill").value()));
  Figures ratios = delays_under(trace, cluster_for(history, nodes, settings));
  // A minute is added to both sides, so that tiny delays count for little.
  std::ranges::transform(ratios, baseline.get(), ratios.begin(),
                         [](double ours, double theirs) { return (ours + 60) / (theirs + 60); });
  return ratios;
}

Figures geometric_mean(const std::vector<Figures>& rows) {
  Figures mean = {1, 1, 1, 1};
  for (const Figures& row : rows) {
    for (std::size_t at = 0; at < mean.size(); ++at)
      mean[at] *= std::pow(row[at], 1 / static_cast<double>(rows.size()));
  }
  return mean;
}

Figures worst(const std::vector<Figures>& rows) {
  Figures most{};
  for (const Figures& row : rows) std::ranges::transform(most, row, most.begin(), std::ranges::max);
  return most;
}

void assume_checkpoints(Trace& trace) {
  for (TraceJob& job : trace.jobs) {
    auto request = std::make_shared<JobRequest>(*job.request);
    request->checkpoint = 30min;
    job.request = std::move(request);
    job.behaviour.stop_time = 55s;
  }
}

Table scorecard(const Settings& settings) {
  Table table = results_table({"History", "Mean", "By GPUs", "p99", "Longest"});
  const auto add_row = [&](const std::string& title, const Figures& ratios) {
    std::vector<std::string> cells = {title};
    for (const double ratio : ratios) cells.push_back(fmt::format("{:.2f}", ratio));
    table.add_row(cells);
  };

  std::vector<Figures> all;
  std::vector<Figures> chose_constants;
  std::vector<Figures> others;
  for (const PublicHistory& history : public_histories()) {
    Trace trace = read_history(history);
    if (settings.time_slice) assume_checkpoints(trace);
    for (const int nodes : history.nodes) {
      all.push_back(ratios_to_backfill(trace, history, nodes, settings));
      (history.chose_constants ? chose_constants : others).push_back(all.back());
      add_row(fmt::format("{}, {}x{}{}", history.name, nodes, history.node_gpus,
                          history.chose_constants ? " *" : ""),
              all.back());
    }
  }
  add_row("Geometric mean", geometric_mean(all));
  add_row("  of those that chose the constants (*)", geometric_mean(chose_constants));
  add_row("  of the others", geometric_mean(others));
  add_row("Worst", worst(all));
  return table;
}

// The wait that each job was told to expect as it arrived, beside the one it had. Only jobs that had to wait
// count.
std::vector<std::pair<Duration, Duration>> estimated_and_real_waits(const Trace& trace,
                                                                    const Cluster& cluster) {
  const std::size_t one_in =
      trace.jobs.size() / 5000 + 1;  // An estimate is dear, so a long history is sampled.
  std::vector<JobId> arrived;
  std::size_t submitted = 0;
  std::map<JobId, std::pair<Time, Time>> asked_and_told;
  std::vector<std::pair<Duration, Duration>> waits;

  const auto note_arrival = [&](Time, const Event& event) {
    if (const auto* job = std::get_if<JobSubmitted>(&event); job != nullptr && submitted++ % one_in == 0)
      arrived.push_back(job->job);
  };
  const auto ask_and_compare = [&](Time now, core::Engine& engine, std::span<const Decision> decisions) {
    for (const JobId job : std::exchange(arrived, {})) {
      if (const std::optional<Time> start = engine.explain(now, job).start)
        asked_and_told[job] = {now, *start};
    }
    for (const Decision& decision : decisions) {
      const auto* start = std::get_if<Start>(&decision);
      if (auto told =
              start == nullptr ? decltype(asked_and_told)::node_type() : asked_and_told.extract(start->job))
        waits.emplace_back(told.mapped().second - told.mapped().first, now - told.mapped().first);
    }
  };
  (void)sim::replay(trace, cluster, {.on_event = note_arrival, .on_decisions = ask_and_compare});
  return waits;
}

}  // namespace

Table bench_scorecard() { return scorecard({}); }

Table bench_turns() { return scorecard({.time_slice = 30min}); }

Table bench_estimates() {
  Table table =
      results_table({"History", "Jobs", "Median wait", "Median error", "Within 2x", "Started later"});
  for (const PublicHistory& history : public_histories()) {
    const auto waits =
        estimated_and_real_waits(read_history(history), cluster_for(history, history.nodes.front()));
    const auto median = [&](const auto& measure) {
      std::vector<Duration> values;
      values.reserve(waits.size());
      for (const auto& [told, real] : waits) values.push_back(measure(told, real));
      std::ranges::sort(values);
      return describe_span(values.at(values.size() / 2));
    };
    const auto percent = [&](const auto& holds) {
      const auto count = std::ranges::count_if(
          waits, [&](const auto& wait) { return holds(wait.first + 1min, wait.second + 1min); });
      return fmt::format("{}%", 100 * count / std::ssize(waits));
    };
    table.add_row({fmt::format("{}, {}x{}", history.name, history.nodes.front(), history.node_gpus),
                   describe_count(std::ssize(waits)), median([](Duration, Duration real) { return real; }),
                   median([](Duration told, Duration real) { return std::chrono::abs(told - real); }),
                   percent([](Duration told, Duration real) { return told <= 2 * real && real <= 2 * told; }),
                   percent([](Duration told, Duration real) { return real > told; })});
  }
  return table;
}

}  // namespace quoin
