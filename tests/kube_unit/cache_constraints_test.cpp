#include "base/error.hpp"
#include "filled_cache.hpp"

namespace quoin::kube {
namespace {

std::string requiring_nodes(const std::string& terms) {
  return "'affinity':{'nodeAffinity':{'requiredDuringSchedulingIgnoredDuringExecution':{'nodeSelectorTerms':"
         "[" +
         terms + "]}}}";
}

std::string requiring_pods(const std::string& kind, const std::string& more = "") {
  return "'affinity':{'" + kind +
         "':{'requiredDuringSchedulingIgnoredDuringExecution':"
         "[{'topologyKey':'rack','labelSelector':{'matchLabels':{'app':'x'}}" +
         more + "}]}}";
}

TEST(KubeConstraints, SelectorsTaintsCordonsAndResourcesChooseNodes) {
  FilledCache told;
  told.node("a", "'n':'1'", "'taints':[{'key':'soft','effect':'PreferNoSchedule'}]");
  told.node("b", "'n':'5'", "", "'pods':'1','rdma':'1'");
  told.node("c");
  told.node("cordoned", "", "'unschedulable':true");
  told.node("tainted", "", "'taints':[{'key':'quoin/gated','value':'xid','effect':'NoSchedule'}]");
  const std::map<std::string, std::vector<std::string>> expected = {
      {"", {"a", "b", "c"}},
      {"'nodeSelector':{'n':'1'}", {"a"}},
      {"'tolerations':[{'operator':'Exists'}]", {"a", "b", "c", "cordoned", "tainted"}},
      {"'tolerations':[{'key':'quoin/gated','value':'xid'}]", {"a", "b", "c", "tainted"}},
      {"'tolerations':[{'operator':'Exists','effect':'NoExecute'}]", {"a", "b", "c"}},
      {"'containers':[{'resources':{'requests':{'rdma':'1'}}}]", {"b"}},
      {requiring_nodes("{}"), {}},
      {requiring_nodes("{'matchExpressions':[{'key':'n','operator':'NotIn','values':['1']}]}"), {"b", "c"}},
      {requiring_nodes("{'matchExpressions':[{'key':'n','operator':'Gt','values':['1']}]},"
                       "{'matchFields':[{'key':'metadata.name','operator':'In','values':['c']}]}"),
       {"b", "c"}}};
  for (const auto& [spec, nodes] : expected) {
    told.pod("p", "", spec);
    EXPECT_EQ(told.nodes_for("p"), nodes) << spec;
  }
}

TEST(KubeConstraints, ASetIsSharedFollowsItsNodesAndGoesWithItsLastPod) {
  FilledCache told({.node_selector = "pool in (gpu, big),!spot"});
  told.node("a", "'pool':'gpu'");
  told.node("b", "'pool':'gpu','spot':''");
  told.pod("p");
  told.pod("q");
  EXPECT_EQ(told.take().node_sets.size(), 1U);
  EXPECT_THAT(told.nodes_for("q"), ElementsAre("a"));
  told.node("b", "'pool':'big'");
  told.erase("nodes", "a");
  EXPECT_THAT(told.nodes_for("q"), ElementsAre("b"));
  const std::string name = told.plan("q").shape.affinity.node_set;
  told.erase("pods", "p");
  told.pod("q", "", "'nodeName':'b'");
  EXPECT_EQ(told.take().node_sets.at(name), std::nullopt);
  EXPECT_EQ(told.plan("q").shape.affinity.node_set, "");
}

TEST(KubeConstraints, AMalformedNodeSelectorIsRefused) {
  for (const char* text : {"a=b,", "a in b", "a in (b", "!a=b", "a>x", "a b", "=b"}) {
    EXPECT_THROW(Cache({.node_selector = text}), InputError) << text;
  }
}

TEST(KubeConstraints, HostPortsOfContainersAndSidecarsAreExclusive) {
  FilledCache told;
  told.pod("p", "",
           "'containers':[{'ports':[{'hostPort':80},{'containerPort':1}]}],'initContainers':[{'ports':[{'"
           "hostPort':2}]},"
           "{'restartPolicy':'Always','ports':[{'hostPort':53,'protocol':'UDP'}]}]");
  EXPECT_THAT(told.plan("p").shape.exclusive, ElementsAre("host port 53/UDP", "host port 80/TCP"));
}

TEST(KubeConstraints, AnotherSchedulersAntiAffinityRepelsAPodThatHasNone) {
  FilledCache told;
  told.pod("plain", "'labels':{'app':'x'}");
  told.pod("elsewhere", "'namespace':'other','labels':{'app':'x'}");
  told.take();
  told.pod("foreign", "", "'schedulerName':'stock','nodeName':'a'," + requiring_pods("podAntiAffinity"));
  EXPECT_THAT(told.take().pods, UnorderedElementsAre("foreign", "plain"));
  const Affinity foreign = told.plan("foreign").shape.affinity;
  const Affinity plain = told.plan("plain").shape.affinity;
  EXPECT_THAT(foreign.anti_affinity, ElementsAre(PodAffinityTerm{plain.matched_by.at(0), "rack"}));
  EXPECT_THAT(told.plan("elsewhere").shape.affinity.matched_by, IsEmpty());
}

TEST(KubeConstraints, AffinityFollowsTheLabelsOfNamespaces) {
  FilledCache told;
  told.pod("sought", "'namespace':'other','labels':{'app':'x'}", "'nodeName':'a'");
  told.pod("seeker", "", requiring_pods("podAffinity", ",'namespaceSelector':{'matchLabels':{'team':'t'}}"));
  EXPECT_THAT(told.plan("sought").shape.affinity.matched_by, IsEmpty());
  told.put("namespaces", "other", "'labels':{'team':'t'}", "");
  EXPECT_THAT(told.take().pods, ElementsAre("sought"));
  const std::string mark = told.plan("sought").shape.affinity.matched_by.at(0);
  EXPECT_THAT(told.plan("seeker").shape.affinity.pod_affinity, ElementsAre(PodAffinityTerm{mark, "rack"}));
}

TEST(KubeConstraints, AClaimBlocksUntilItIsBoundAndThenChoosesNodes) {
  FilledCache told;
  told.node("a", "'topology.kubernetes.io/zone':'z1','disk':'y'");
  told.node("b", "'topology.kubernetes.io/zone':'z2','disk':'y'");
  told.node("c", "'topology.kubernetes.io/zone':'z3'");
  const std::string mounts = "'volumes':[{'persistentVolumeClaim':{'claimName':'data'}}]";
  told.pod("p", "", mounts);
  told.pod("q", "", mounts);
  EXPECT_THAT(told.plan("p").obstacle, HasSubstr("ml/data is missing"));
  told.put("persistentvolumeclaims", "data", "", "");
  EXPECT_THAT(told.plan("p").obstacle, HasSubstr("not bound"));
  told.put("persistentvolumeclaims", "data", "",
           "'spec':{'volumeName':'v','accessModes':['ReadWriteOncePod']},'status':{'phase':'Bound'}");
  EXPECT_THAT(told.plan("p").obstacle, HasSubstr("the volume of"));
  told.put(
      "persistentvolumes", "v", "'labels':{'topology.kubernetes.io/zone':'z2__z3'}",
      "'spec':{'claimRef':{'namespace':'ml','name':'data'},'nodeAffinity':{'required':{'nodeSelectorTerms':"
      "[{'matchExpressions':[{'key':'disk','operator':'Exists'}]}]}}}");
  EXPECT_THAT(told.nodes_for("p"), ElementsAre("b"));
  EXPECT_EQ(told.plan("p").obstacle, "");
  EXPECT_THAT(told.plan("q").obstacle, HasSubstr("ReadWriteOncePod"));
  told.pod("p", "", mounts + ",'nodeName':'b'", "Succeeded");
  EXPECT_THAT(told.take().pods, UnorderedElementsAre("p", "q"));
  EXPECT_EQ(told.plan("q").obstacle, "");
}

TEST(KubeConstraints, WhatCannotBeEvaluatedIsAnObstacle) {
  FilledCache told;
  const std::map<std::string, std::string> expected = {
      {"'topologySpreadConstraints':[{'whenUnsatisfiable':'DoNotSchedule'}]", "DoNotSchedule"},
      {"'resourceClaims':[{'name':'gpu'}]", "resourceClaims"},
      {"'volumes':[{'name':'scratch','ephemeral':{}}]", "ml/p-scratch"},
      {"'volumes':[{'iscsi':{}}]", "iscsi"},
      {"'containers':[{'resources':{'requests':{'nvidia.com/gpu':'99'}}}]", "nvidia.com/gpu"},
      {requiring_nodes("{'matchExpressions':[{'key':'n','operator':'Near'}]}"), "Near"}};
  for (const auto& [spec, cause] : expected) {
    told.pod("p", "", spec);
    EXPECT_THAT(told.plan("p").obstacle, HasSubstr(cause));
  }
  told.pod("p", "", "'topologySpreadConstraints':[{'whenUnsatisfiable':'ScheduleAnyway'}]");
  EXPECT_EQ(told.plan("p").obstacle, "");
}

}  // namespace
}  // namespace quoin::kube
