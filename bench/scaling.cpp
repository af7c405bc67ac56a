#include <fstream>

#include "base/format.hpp"
#include "bench/bench.hpp"
#include "support/files.hpp"
#include "support/json_output.hpp"

namespace quoin {
namespace {

double seconds_for_mixed(int times) {
  const TempDir dir;
  const std::string site = dir.path("site");
  (void)quoin_json({"generate", "--workload", "mixed", "--out", site, "--nodes", std::to_string(64 * times),
                    "--jobs", std::to_string(30'000 * times)});
  return quoin_json(
             {"replay", site + "/jobs.csv", "--cluster", site + "/cluster.yaml", "--set", "usage=reclaim"})
      .run()
      .seconds;
}

// They all arrive at once, and no two are alike in that column.
double seconds_for_unlike(const std::string& column, int jobs) {
  const TempDir dir;
  std::ofstream trace(dir.path("jobs.csv"));
  trace << fmt::format("submit,duration,gpus,{}\n", column);
  for (int job = 0; job < jobs; ++job) {
    trace << fmt::format("0,{},{},{}\n", 600 + job * 37 % 3000, 1 << job % 4,
                         column == "memory" ? fmt::format("{}Mi", 1000 + job) : fmt::format("name{}", job));
  }
  trace.close();
  const std::string cluster =
      dir.write("cluster.yaml", "nodes: [{names: 'n[1-16]', gpus: 8, memory: 1Ti}]\n");
  return quoin_json({"replay", dir.path("jobs.csv"), "--cluster", cluster}).run().seconds;
}

}  // namespace

Table bench_scaling() {
  Table table = results_table({"Synthetic", "Work", "Seconds before", "Seconds after", "Cost"});
  const auto add_row = [&](const std::string& title, int times, double before, double after) {
    table.add_row({title, fmt::format("{}x", times), fmt::format("{:.2f}", before),
                   fmt::format("{:.2f}", after), fmt::format("{:.1f}x", after / before)});
  };
  add_row("The mixed workload's nodes and jobs", 10, seconds_for_mixed(1), seconds_for_mixed(10));
  for (const std::string column : {"memory", "user", "queue"})
    add_row("Waiting jobs, each with its own " + column, 4, seconds_for_unlike(column, 10'000),
            seconds_for_unlike(column, 40'000));
  return table;
}

}  // namespace quoin
