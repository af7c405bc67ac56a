#include "filled_cache.hpp"

namespace quoin::kube {
namespace {

std::string controlled_by(const std::string& kind, const std::string& labels = "") {
  return "'labels':{" + labels + "},'ownerReferences':[{'controller':true,'kind':'" + kind +
         "','name':'o','uid':'o'}]";
}

TEST(KubeGangs, PodsMayStateTheirOwnSize) {
  for (const std::string metadata :
       {"'labels':{'quoin/gang':'g','quoin/gang-size':'3'}",
        "'labels':{'pod-group.scheduling.sigs.k8s.io/name':'g','pod-group.scheduling.sigs.k8s.io/"
        "min-available':'3'}",
        "'labels':{'kueue.x-k8s.io/pod-group-name':'g'},'annotations':{'kueue.x-k8s.io/"
        "pod-group-total-count':'3'}"}) {
    FilledCache told;
    told.pod("a", metadata);
    told.pod("b", metadata);
    told.pod("c", metadata + ",'namespace':'other'");
    EXPECT_EQ(told.plan("a").minimum, 3) << metadata;
    EXPECT_EQ(told.plan("a").gang, told.plan("b").gang);
    EXPECT_NE(told.plan("a").gang, told.plan("c").gang);
  }
}

TEST(KubeGangs, APodWaitsForItsPodGroup) {
  FilledCache told;
  told.pod("a", "'labels':{'scheduling.x-k8s.io/pod-group':'g'}");
  EXPECT_THAT(told.plan("a").obstacle, HasSubstr("PodGroup ml/g"));
  told.put("podgroups", "g", "", "'spec':{'minMember':4}");
  EXPECT_THAT(told.take().pods, ElementsAre("a"));
  EXPECT_EQ(told.plan("a").minimum, 4);
  EXPECT_EQ(told.plan("a").obstacle, "");
}

TEST(KubeGangs, AJobIsAGangOnlyWhenItOrItsPodsSaySo) {
  FilledCache told;
  const std::string spec = "'spec':{'parallelism':8,'completions':4}";
  told.put("jobs", "o", "", spec);
  told.pod("a", controlled_by("Job"));
  told.pod("b", controlled_by("Job", "'quoin/gang':'true'"));
  EXPECT_EQ(told.plan("a").gang, "a");
  EXPECT_EQ(told.plan("a").minimum, 1);
  EXPECT_EQ(told.plan("b").minimum, 4);
  told.put("jobs", "o", "'labels':{'quoin/gang':'true'}", spec);
  EXPECT_EQ(told.plan("a").gang, told.plan("b").gang);
}

TEST(KubeGangs, TheTailOfAJobNeverWaitsForPodsThatWillNotCome) {
  FilledCache told;
  told.put("jobs", "o", "'labels':{'quoin/gang':'true'}",
           "'spec':{'parallelism':3,'completions':4},'status':{'succeeded':3}");
  for (const char* name : {"a", "b", "c"})
    told.pod(name, controlled_by("Job"), "'nodeName':'n'", "Succeeded");
  told.pod("last", controlled_by("Job"));
  EXPECT_EQ(told.plan("last").minimum, 3);  // The scheduler takes off the three that it sees.
  for (const char* name : {"a", "b", "c"}) told.erase("pods", name);
  EXPECT_THAT(told.take().pods, testing::Contains("last"));
  EXPECT_EQ(told.plan("last").minimum, 1);
}

TEST(KubeGangs, AJobSetIsOneGangUnlessItsJobsStartInTurn) {
  FilledCache told;
  const std::string jobs =
      "'replicatedJobs':[{'name':'lead'},{'name':'work','replicas':2,'template':{'spec':{'parallelism':4}}}]";
  for (const std::string name : {"lead", "work"}) {
    told.pod(name,
             "'labels':{'jobset.sigs.k8s.io/jobset-name':'o','jobset.sigs.k8s.io/replicatedjob-name':'" +
                 name + "'}");
  }
  told.put("jobsets", "o", "", "'spec':{" + jobs + "}");
  EXPECT_EQ(told.plan("lead").minimum, 9);
  EXPECT_EQ(told.plan("lead").gang, told.plan("work").gang);
  told.put("jobsets", "o", "", "'spec':{'startupPolicy':{'startupPolicyOrder':'InOrder'}," + jobs + "}");
  EXPECT_EQ(told.plan("lead").minimum, 1);
  EXPECT_EQ(told.plan("work").minimum, 8);
  EXPECT_NE(told.plan("lead").gang, told.plan("work").gang);
  told.put("jobsets", "o", "'annotations':{'alpha.jobset.sigs.k8s.io/exclusive-topology':'rack'}",
           "'spec':{" + jobs + "}");
  EXPECT_EQ(told.plan("work").minimum, 3);
}

TEST(KubeGangs, APyTorchJobMayBeElasticButNeedsItsMaster) {
  FilledCache told;
  const std::string roles = "'pytorchReplicaSpecs':{'Master':{},'Worker':{'replicas':7}}";
  told.pod("a", controlled_by("PyTorchJob", "'training.kubeflow.org/replica-type':'master'"));
  told.put("pytorchjobs", "o", "", "'spec':{" + roles + "}");
  EXPECT_EQ(told.plan("a").minimum, 8);
  EXPECT_TRUE(told.plan("a").essential);
  told.put("pytorchjobs", "o", "", "'spec':{'elasticPolicy':{'minReplicas':2}," + roles + "}");
  EXPECT_EQ(told.plan("a").minimum, 2);
}

TEST(KubeGangs, ARayClusterNeedsItsHeadAndItsLeastWorkers) {
  FilledCache told;
  told.pod("a", controlled_by("RayCluster", "'ray.io/node-type':'worker'"));
  told.put("rayclusters", "o", "",
           "'spec':{'workerGroupSpecs':[{'minReplicas':2,'replicas':5,'numOfHosts':2},"
           "{'replicas':3},{'replicas':9,'suspend':true}]}");
  EXPECT_EQ(told.plan("a").minimum, 8);
  EXPECT_FALSE(told.plan("a").essential);
  told.put("rayclusters", "o", "",
           "'spec':{'enableInTreeAutoscaling':true,'workerGroupSpecs':[{'minReplicas':0,'replicas':5}]}");
  EXPECT_EQ(told.plan("a").minimum, 1);
}

}  // namespace
}  // namespace quoin::kube
