#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>

#include "sim/packing.hpp"
#include "support/builders.hpp"
#include "support/files.hpp"
#include "support/json_output.hpp"
#include "support/program.hpp"
#include "support/refusal.hpp"
#include "workload/openb.hpp"

namespace quoin {
namespace {

constexpr std::array kEveryPlacer = {"quoin", "power", "fgd", "best-fit"};
constexpr const char* kPodHeader = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n";

PodList random_pods(int count, Random& random) {
  PodList pods;
  for (int number = 0; number < count; ++number) {
    JobSketch sketch = job("").gpus(random.pick<double>({0, 0.25, 0.5, 0.75, 1, 1, 2, 8}));
    sketch.cpus(random.pick<int>({2, 8, 24})).memory(gibibytes(random.pick<int>({8, 64})));
    if (random.chance(0.2)) sketch.models({"T4"});
    pods.push_back({fmt::format("pod{}", number), std::make_shared<const JobRequest>(sketch.request)});
  }
  return pods;
}

TEST(Pack, APodThatDoesNotFitIsDroppedAndBlocksNothing) {
  const TempDir dir;
  const std::string pods =
      dir.write("pods.csv", std::string(kPodHeader) +
                                "a,4000,1,1,600,\nb,0,1,1,500,\nc,0,1,1,100,A10\nd,0,1,1,400,T4|A10\n");
  const std::string list = dir.write("nodes.csv", "sn,cpu_milli,memory_mib,gpu,model\nn,64000,1024,1,T4\n");
  const JsonOutput result =
      quoin_json({"pack", pods, "--cluster", list, "--placements", dir.path("out.csv")});

  EXPECT_EQ(contents_of(dir.path("out.csv")), "pod,node,gpus\na,n,0\nb,,\nc,,\nd,n,0\n");
  EXPECT_EQ(result["/allocated"], 1);
  EXPECT_EQ(result["/unplaced"], 2);
  EXPECT_EQ(result["/power_watts"], 70 + 120 + 15);
  EXPECT_EQ(result["/at/110/allocated"], 0.6);
  EXPECT_EQ(quoin_json({"pack", pods, "--cluster", "1x2xA10"})["/unplaced"], 0);
}

TEST(Pack, NeverWritesOverItsInputOrOneOutputOverTheOther) {
  const TempDir dir;
  const std::string list = std::string(kPodHeader) + "a,1,1,1,500,\n";
  const std::string pods = dir.write("pods.csv", list);
  const std::string out = dir.path("out.csv");

  EXPECT_EQ(run_quoin({"pack", pods, "--cluster", "1x1", "--placements", dir.path("./pods.csv")}).status, 2);
  EXPECT_EQ(contents_of(pods), list);
  EXPECT_EQ(run_quoin({"pack", pods, "--cluster", "1x1", "--placements", out, "--pods-out", out}).status, 2);
}

TEST(Pack, RefusesAListThatItCouldMisread) {
  const TempDir dir;
  const auto refusal = [&](const std::string& text) {
    return input_error_of([&] { read_pod_list(dir.write("pods.csv", text)); });
  };
  using testing::HasSubstr;
  const std::string header = kPodHeader;
  EXPECT_THAT(refusal(header + "a,1,1,2,500,\n"), HasSubstr(":2: gpu_milli: a pod with several GPUs"));
  EXPECT_THAT(refusal(header + "a,1,1,1,,\n"), HasSubstr(":2: gpu_milli: a pod with GPUs needs"));
  EXPECT_THAT(refusal(header + "a,1,1,0,0,\na,1,1,0,0,\n"), HasSubstr(":3: name: 'a' is also on line 2"));
  EXPECT_THAT(refusal(header + "Total,1,1,1,500,\na,1,1,1,500,\n"),
              HasSubstr(":2: name: this looks like a row of totals"));
  EXPECT_THAT(refusal("name,cpu_milli\n"), HasSubstr(":1: the header has no column 'memory_mib'"));
  EXPECT_THAT(refusal("name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_specs\n"), HasSubstr("did you mean"));
}

TEST(Pack, InflatingOrThinningEndsWithinOnePodOfTheTarget) {
  Random random(1);
  const PodList pods = random_pods(100, random);
  for (const int target : {50, 500}) {
    const PodList inflated = inflate(pods, whole_gpus(target), random);
    MilliGpus asked;
    std::set<std::string> names;
    for (const ListedPod& pod : inflated) {
      asked += pod.shape().gpus;
      names.insert(pod.name);
    }
    EXPECT_NEAR(in_gpus(asked), target, 8);
    EXPECT_EQ(names.size(), inflated.size());
  }
}

TEST(Pack, ReorderingThePodsNotYetSeenChangesNoEarlierPlacement) {
  Cluster cluster = cluster_of({nodes(8).model("A100").cpus(96).memory(gibibytes(384)),
                                nodes(12).gpus(2).model("T4").cpus(48).memory(gibibytes(256))});
  for (const char* placer : kEveryPlacer) {
    cluster.rules.settings.placer = placer;
    for (int seed = 1; seed <= 10; ++seed) {
      Random random(seed);
      PodList pods = random_pods(120, random);
      const sim::PodSeats before = sim::pack(pods, cluster, mix_of(pods));

      const int seen = random.between(1, 100);
      PodList unseen(pods.begin() + seen, pods.end());
      random.shuffle(unseen);
      std::ranges::copy(unseen, pods.begin() + seen);
      const sim::PodSeats after = sim::pack(pods, cluster, mix_of(pods));

      EXPECT_TRUE(std::equal(before.begin(), before.begin() + seen, after.begin())) << placer << ' ' << seed;
    }
  }
}

TEST(Pack, TheAuditAgreesUnderEveryPlacer) {
  REQUIRE_OUTSIDE_DATA(pods, "traces/openb/openb_pod_list_gpuspec33.csv");
  REQUIRE_OUTSIDE_DATA(list, "traces/openb/openb_node_list_all_node.csv");
  if (!outside_audit()) GTEST_SKIP() << "needs the audit beside $QUOIN_DATA";
  const TempDir dir;
  for (const char* placer : kEveryPlacer) {
    const JsonOutput ours =
        quoin_json({"pack", pods, "--cluster", list, "--placer", placer, "--inflate", "1.1", "--pods-out",
                    dir.path("pods"), "--placements", dir.path("seats")});
    const JsonOutput theirs = run_audit({"packing", dir.path("pods"), list, dir.path("seats")});
    for (const char* figure :
         {"/allocated", "/unplaced", "/power_watts", "/at/40/power_watts", "/at/100/allocated"})
      EXPECT_NEAR(ours[figure], theirs[figure], 1e-6) << placer << figure;
  }
}

}  // namespace
}  // namespace quoin
