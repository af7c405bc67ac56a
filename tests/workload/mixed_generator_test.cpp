#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "config/cluster_file.hpp"
#include "support/program.hpp"
#include "workload/generator.hpp"
#include "workload/trace_text.hpp"

namespace quoin {
namespace {

double mean_level_of(const Behaviour& behaviour) {
  double busy_seconds = 0;
  for (Duration left = behaviour.duration; left > 0s;) {
    for (const auto& [length, level] : behaviour.usage) {
      busy_seconds += in_seconds(std::min(left, length)) * in_gpus(level);
      left -= std::min(left, length);
    }
  }
  return busy_seconds / in_seconds(behaviour.duration);
}

TEST(MixedGenerator, EachQueueUsesItsGpusInItsOwnWay) {
  std::map<std::string, std::vector<double>> levels;
  for (const TraceJob& job : generate_mixed({}).trace.jobs)
    levels[job.request->queue].push_back(mean_level_of(job.behaviour));
  const auto median = [&](const std::string& queue) {
    std::ranges::sort(levels.at(queue));
    return levels[queue][levels[queue].size() / 2];
  };
  EXPECT_GT(median("sweep"), 0.95);
  EXPECT_GT(median("pretrain"), 0.95);
  EXPECT_LE(median("eval"), 0.5);
  EXPECT_NEAR(median("serve"), 0.37, 0.1);
  EXPECT_NEAR(median("forgotten"), 0.2, 0.1);
  EXPECT_NEAR(median("notebook"), 0.1, 0.05);
}

TEST(MixedGenerator, SomeRecurringJobsAlwaysAskForTooLittleStorage) {
  std::map<bool, std::set<std::string>> names;
  for (const TraceJob& job : generate_mixed({}).trace.jobs) {
    for (const auto& [resource, used] : job.behaviour.uses)
      names[job.request->shape_of_pod(0).needs.at(resource) < used].insert(job.request->name);
  }
  EXPECT_EQ(names[true].size(), 4);
  EXPECT_GT(names[false].size(), 8);
  for (const std::string& name : names[true]) EXPECT_FALSE(names[false].contains(name)) << name;
}

TEST(MixedGenerator, MakesOnlyJobsThatFitEvenOneNode) {
  const auto [cluster, trace] = generate_mixed({.nodes = 1});
  const NodeSpec& node = cluster.nodes.front();
  for (const TraceJob& job : trace.jobs) {
    const PodShape& shape = job.request->shape_of_pod(0);
    ASSERT_LE(job.request->gpus(), whole_gpus(node.gpus));
    ASSERT_LE(*shape.cpus * job.request->pods(), node.cpus);
    ASSERT_LE(*shape.memory * job.request->pods(), node.memory);
    ASSERT_LE(job.behaviour.gpu_memory_used, shape.gpu_memory.value_or(*node.gpu_memory));
  }
}

TEST(FaultGenerator, KeepsToThePublishedRateAndRepairTimes) {
  const Cluster cluster = generate_mixed({.nodes = 1000, .jobs = 1}).cluster;
  std::vector<Fault> faults = generate_faults(cluster.nodes, Time(1000 * 24h), 1);
  EXPECT_TRUE(std::ranges::is_sorted(faults, {}, &Fault::time));
  const auto count = static_cast<double>(faults.size());
  EXPECT_NEAR(count, 4200, 250);
  EXPECT_NEAR(static_cast<double>(std::ranges::count(faults, FaultKind::down, &Fault::kind)) / count, 0.73,
              0.03);

  std::ranges::sort(faults, {}, &Fault::repair);
  double hours = 0;
  for (const Fault& fault : faults) hours += in_seconds(fault.repair) / 3600;
  EXPECT_NEAR(hours / count, 133, 15);
  EXPECT_NEAR(in_seconds(faults[faults.size() / 2].repair) / 3600, 20, 4);
}

TEST(GenerateCommand, WritesAMixedWorkloadWithFaultsThatOnlyTheSeedChanges) {
  const TempDir dir;
  const auto write = [&](const std::string& folder, const std::string& seed) {
    return run_quoin({"generate", "--workload", "mixed", "--out", dir.path(folder), "--seed", seed, "--jobs",
                      "1000", "--load", "0.01"});
  };
  EXPECT_THAT(write("a", "1").out, testing::HasSubstr("--ladder --faults " + dir.path("a/faults.csv")));
  write("b", "1");
  write("c", "2");
  for (const std::string file : {"/jobs.csv", "/faults.csv"}) {
    const std::string text = contents_of(dir.path("a" + file));
    EXPECT_TRUE(text.starts_with("# Synthetic"));
    EXPECT_TRUE(text == contents_of(dir.path("b" + file)));
    EXPECT_FALSE(text == contents_of(dir.path("c" + file)));
  }

  const Generated expected = generate_mixed({.nodes = 64, .jobs = 1000, .load = 0.01});
  EXPECT_EQ(load_cluster(dir.path("a/cluster.yaml")).nodes, expected.cluster.nodes);
  EXPECT_TRUE(text_of(read_trace(dir.path("a/jobs.csv"), {})) == text_of(expected.trace));
  EXPECT_EQ(run_quoin({"generate", "--workload", "mix", "--out", dir.path("d")}).status, 2);
}

}  // namespace
}  // namespace quoin
