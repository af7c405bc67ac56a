#include <gmock/gmock.h>

#include "config/cluster_file.hpp"
#include "config/slurm_topology.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

SiteFile slurm_site_from(std::string_view text) { return load_site(TempDir().write("nodes", text)); }

Cluster with_topology(std::string_view text, const std::string& shorthand = "4x8") {
  Cluster cluster = load_cluster(shorthand);
  apply_slurm_topology(TempDir().write("topology.conf", text), cluster);
  return cluster;
}

// For each node, the number of the first node in its domain.
std::string domains_at(const Cluster& cluster, const std::string& level) {
  std::string firsts;
  for (const NodeSpec& node : cluster.nodes) {
    const auto same = [&](const NodeSpec& other) { return other.labels.at(level) == node.labels.at(level); };
    firsts += std::ranges::find_if(cluster.nodes, same)->name.back();
  }
  return firsts;
}

TEST(SlurmNodes, ScontrolGivesNodesAndPartitionsWithoutQuotas) {
  const SiteFile site = slurm_site_from(
      "$ scontrol show nodes\r\nNodeName=g1 Arch=x86_64\r\n   CPUAlloc=1 CPUTot=32\r\n"
      "   Gres=gpu:a100:4(S:0,1),shard:16\r\n   OS=Linux 6.1 #1 SMP\r\n   RealMemory=512000\r\n"
      "   State=IDLE+DRAIN\r\n   Partitions=all,short\r\n\r\n"
      "NodeName=c1 CPUTot=8 Gres=(null) OS=Linux 6.1 #1 SMP RealMemory=1 Partitions=all Reason=was "
      "Gres=gpu:1\r\n");

  EXPECT_THAT(site.cluster.nodes, ElementsAre(NodeSpec{.name = "g1",
                                                       .gpus = 4,
                                                       .gpu_model = "a100",
                                                       .cpus = whole_cpus(32),
                                                       .memory = mebibytes(512000)},
                                              NodeSpec{.name = "c1", .cpus = whole_cpus(8)}));
  const QueueSpec& all = site.cluster.rules.queues.at(0);
  EXPECT_THAT(all.nodes, ElementsAre("c1", "g1"));
  EXPECT_EQ(all.guarantee, MilliGpus());
  EXPECT_EQ(all.limit, std::nullopt);
  EXPECT_THAT(site.cluster.rules.queues.at(1).nodes, ElementsAre("g1"));
  EXPECT_THAT(site.notes, ElementsAre(HasSubstr("drained")));
}

TEST(SlurmNodes, SlurmConfHasDefaultsHostlistsAndNodeSets) {
  const Cluster cluster =
      slurm_site_from(
          "ClusterName=x\nPartitionName=all Nodes=ALL\nNodeName=DEFAULT Sockets=2 CoresPerSocket=8\n"
          "nodename=g[1-2] \\\n  Gres=gpu:8 Features=fast # RealMemory=5\nNodeName=g3 CPUs=4 Gres=gpu:t4\n"
          "NodeName=g4 State=FUTURE\nNodeSet=quick Feature=fast\nPartitionName=some Nodes=quick\n")
          .cluster;

  ASSERT_EQ(cluster.nodes.size(), 3);
  EXPECT_EQ(cluster.nodes[1], (NodeSpec{.name = "g2", .gpus = 8, .cpus = whole_cpus(16)}));
  EXPECT_EQ(cluster.nodes[2], (NodeSpec{.name = "g3", .gpus = 1, .gpu_model = "t4", .cpus = whole_cpus(4)}));
  EXPECT_THAT(cluster.rules.queues.at(0).nodes, ElementsAre("g1", "g2", "g3"));
  EXPECT_THAT(cluster.rules.queues.at(1).nodes, ElementsAre("g1", "g2"));
}

TEST(SlurmNodes, BadFilesNameTheLineAndCause) {
  const auto refusal = [](std::string_view text) { return input_error_of([&] { slurm_site_from(text); }); };
  EXPECT_THAT(refusal("NodeName=a\nNodeName=a\n"), HasSubstr(":2: node 'a' is listed twice"));
  EXPECT_THAT(refusal("NodeName=a Gres=gpu:65\n"), HasSubstr(":1: Gres"));
  EXPECT_THAT(refusal("NodeName=a Name=gpu File=/dev/nvidia0\n"), HasSubstr("gres.conf"));
  EXPECT_THAT(refusal("\nNodeName=a[1-999999999]\n"), HasSubstr(":2: "));
}

TEST(SlurmTopology, ATreeGivesALevelForEachTierThatDividesTheNodes) {
  const Cluster cluster = with_topology(
      "SwitchName=top Switches=s[1-2],l3\nswitchname=l1 nodes=node[1-2] # a comment\nSwitchName=l2 "
      "Nodes=node3\n"
      "SwitchName=l3 Nodes=node4 LinkSpeed=9\nSwitchName=s1 Switches=l[1-2]\nSwitchName=s2 "
      "Switches=l[1-2]\n");
  ASSERT_EQ(cluster.rules.levels.size(), 2);
  EXPECT_EQ(domains_at(cluster, "leaf"), "1134");
  EXPECT_EQ(domains_at(cluster, "tier2"), "1114");
  EXPECT_EQ(cluster.rules.levels[1].stretch, 2);
}

TEST(SlurmTopology, AdjacentBlocksFormLargerOnes) {
  const Cluster cluster = with_topology(
      "BlockName=a Nodes=node[1-2]\nBlockName=b Nodes=node[3-4]\nBlockName=c "
      "Nodes=node[5-6]\nBlockSizes=2,4\n",
      "6x8");
  EXPECT_EQ(domains_at(cluster, "block"), "113355");
  EXPECT_EQ(domains_at(cluster, "block4"), "111155");
}

TEST(SlurmTopology, MayHaveTheNoBreakSpacesOfAWebPage) {
  const Cluster cluster =
      with_topology("BlockName=a\u00a0Nodes=node[1-2]\nBlockName=b\u00a0Nodes=node[3-4]\n");
  EXPECT_EQ(cluster.nodes, with_topology("BlockName=a Nodes=node[1-2]\nBlockName=b Nodes=node[3-4]\n").nodes);
}

TEST(SlurmTopology, BadFilesNameTheLineAndCause) {
  const auto refusal = [](std::string_view text) { return input_error_of([&] { with_topology(text); }); };
  EXPECT_THAT(refusal("RingName=r Nodes=node[1-4]\n"), HasSubstr(":1: 'ringname' is of an unknown form"));
  EXPECT_THAT(refusal("SwitchName=a Switches=b\n"), HasSubstr(":1: switch 'b' is not defined"));
  EXPECT_THAT(refusal("SwitchName=a Switches=b\nSwitchName=b Switches=a\n"), HasSubstr("form a loop"));
  EXPECT_THAT(refusal("BlockName=a Nodes=node1\nBlockName=b Nodes=node1\n"),
              HasSubstr(":2: node 'node1' is in two"));
  EXPECT_THAT(refusal("BlockName=a Nodes=node1\nBlockSizes=2,6\n"), HasSubstr(":2: BlockSizes: 6 is not"));
  EXPECT_THAT(refusal("SwitchName=a Nodes=gpu1\n"),
              HasSubstr("none of the cluster's nodes, such as 'node1'"));
}

TEST(SlurmCaptures, EachListOfNodesGivesTheSameCluster) {
  REQUIRE_OUTSIDE_DATA(folder, "slurm-captures");
  const std::filesystem::path root = folder;
  for (const char* name : {"scontrol-show-nodes.txt", "scontrol-show-nodes-o.txt", "slurm.conf"}) {
    for (const char* topology : {"topology.conf", "scontrol-show-topology.txt"}) {
      Cluster cluster = load_cluster(root / name);
      apply_slurm_topology(root / topology, cluster);
      ASSERT_EQ(cluster.nodes.size(), 4) << name;
      EXPECT_EQ(cluster.nodes[3], (NodeSpec{.name = "gpu04",
                                            .gpus = 8,
                                            .gpu_model = "h100",
                                            .cpus = whole_cpus(32),
                                            .memory = mebibytes(512000),
                                            .labels = {{"leaf", "leaf2"}}}))
          << name;
      EXPECT_THAT(cluster.rules.queues.at(1).nodes, ElementsAre("gpu01", "gpu02")) << name;
    }
  }
}

}  // namespace
}  // namespace quoin
