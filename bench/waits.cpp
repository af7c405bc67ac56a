#include <fmt/core.h>

#include "base/format.hpp"
#include "bench/bench.hpp"
#include "support/json_output.hpp"
#include "workload/trace_file.hpp"

namespace quoin {
namespace {

using Words = std::vector<std::string>;

std::vector<std::pair<std::string, Words>> queueing_cases() {
  return {
      {"Helios vcvGl, 20x8", {public_data(kHeliosSlice), "--cluster", "20x8", "--queue", "vcvGl"}},
      {"Helios, 96x8", {public_data(kHelios), "--cluster", "96x8"}},
      {"ThetaGPU, 24x8", {public_data(kThetaGpu), "--cluster", "24x8"}},
      {"Philly, 280x8", {public_data(kPhilly), "--cluster", "280x8"}},
  };
}

// Without health checks, since the traces have no faults for them to find.
JsonOutput replay_with(const Words& input, const Words& flags) {
  Words arguments = {"replay", "--set", "health=off"};
  for (const Words* words : {&input, &flags}) arguments.insert(arguments.end(), words->begin(), words->end());
  return quoin_json(arguments);
}

}  // namespace

Table bench_waits() {
  const auto cases = queueing_cases();
  Words titles = {"Policy"};
  for (const auto& [name, input] : cases) titles.push_back(name);
  Table table = results_table(titles);
  for (const std::string policy : {"fifo", "stock", "backfill", "sjf", "quoin", "oracle"}) {
    Words cells = {policy == "oracle" ? "oracle (told true durations)" : policy};
    for (const auto& [name, input] : cases) {
      const JsonOutput result = replay_with(input, {"--policy", policy});
      cells.push_back(fmt::format("{:.0f} ({:.0f})", result["/wait/mean"], result["/wait/max"]));
    }
    table.add_row(cells);
  }
  return table;
}

Table bench_saturation() {
  const std::string helios = public_data(kHelios);
  const Words input = {helios, "--cluster", "64x8", "--until",
                       format_seconds(read_trace(helios, {}).jobs.back().submit)};
  Table table = results_table({"Policy", "Goodput"});
  for (const std::string policy : {"fifo", "backfill", "quoin", "oracle"}) {
    table.add_row(
        {policy, fmt::format("{:.4f}", replay_with(input, {"--policy", policy})["/utilization/goodput"])});
  }
  return table;
}

}  // namespace quoin
