#include "kube/fixture.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using KubeConstraints = KubeTest;

TEST_F(KubeConstraints, AnotherSchedulersPodsTakeRoomUntilTheyEnd) {
  add_rack("a", 1);
  add(PodManifest("tenant").gpus(6).foreign_on("a1"));
  start_quoin();

  add(PodManifest("train").gpus(4));
  until_explained("train");
  EXPECT_EQ(bound("train"), 0);

  end_pods("tenant");
  until_running("train", 1);
}

TEST_F(KubeConstraints, OnlyAPodThatToleratesATaintPassesIt) {
  add(NodeManifest("reserved").tainted("reserved"));
  start_quoin();

  add(PodManifest("plain"));
  add(PodManifest("tolerant").tolerates("reserved"));
  until_running("tolerant", 1);

  EXPECT_THAT(until_explained("plain"), HasSubstr("tolerations"));
  EXPECT_EQ(bound("plain"), 0);
}

TEST_F(KubeConstraints, PodsThatShunEachOtherGetANodeEach) {
  add_rack("a", 2);
  add(3, PodManifest("shy").label("app", "shy").shuns("app", "shy"));

  start_quoin();
  until_running("shy", 2);
  add(PodManifest("later"));
  until_running("later", 1);

  EXPECT_EQ(bound("shy"), 2);
  EXPECT_THAT(nodes_of("shy"), ElementsAre("a1", "a2"));
}

TEST_F(KubeConstraints, ATenantsAntiAffinityKeepsNewcomersAway) {
  add_rack("a", 2);
  add(PodManifest("tenant").foreign_on("a1").shuns("app", "noisy"));
  start_quoin();

  add(PodManifest("noisy").label("app", "noisy"));
  until_running("noisy", 1);

  EXPECT_THAT(nodes_of("noisy"), ElementsAre("a2"));
}

TEST_F(KubeConstraints, ABurstFillsEveryNodeAndOverbooksNone) {
  add_rack("a", 4);
  start_quoin();

  add(40, PodManifest("small"));
  until_running("small", 32);
  end_pods("small");

  until_running("small", 8);
}

using KubeExplanation = KubeTest;

TEST_F(KubeExplanation, AMalformedValueAffectsThatPodAloneAndAnEventNamesIt) {
  add_rack("a", 1);
  start_quoin();

  add(PodManifest("bad-size").label("quoin/gang", "g").label("quoin/gang-size", "many"));
  add(PodManifest("bad-limit").annotation("quoin/time-limit", "soon"));
  add(PodManifest("sound"));
  until_running("sound", 1);

  until("an event that names the label",
        [&] { return events_of("bad-size").find("quoin/gang-size") != std::string::npos; });
  until("an event that names the annotation",
        [&] { return events_of("bad-limit").find("quoin/time-limit") != std::string::npos; });
  EXPECT_THAT(events_of("bad-size"), HasSubstr("many"));
  EXPECT_EQ(bound("bad"), 0);
}

TEST_F(KubeExplanation, AGangsExtraPodAsksTheAutoscalerForANode) {
  add_rack("a", 2);
  start_quoin();
  add(2, PodManifest("train").gpus(8).gang_of(2));
  until_running("train", 2);

  add(PodManifest("extra").gpus(8).gang_of(2).label("quoin/gang", "train"));
  EXPECT_THAT(until_explained("extra"), HasSubstr("1 of its 3 pods have no room yet"));
  EXPECT_TRUE(pods("extra").at(0).unschedulable);
}

TEST_F(KubeExplanation, AGangIsToldOfTheCordonedNodeThatItNeeds) {
  add_rack("a", 2);
  admin().patch("/api/v1/nodes/a1", {{"spec", {{"unschedulable", true}}}});
  start_quoin();

  add(2, PodManifest("train").gpus(8).gang_of(2));
  until("the cordon to be named",
        [&] { return until_explained("train").find("a1 is cordoned") != std::string::npos; });
}

TEST_F(KubeExplanation, AWaitingPodSaysWhyUntilItStarts) {
  add_rack("a", 1);
  start_quoin();
  add(PodManifest("first").gpus(8).annotation("quoin/time-limit", "1h"));
  until_running("first", 1);

  add(PodManifest("second").gpus(8));
  EXPECT_THAT(until_explained("second"), HasSubstr("GPU"));

  end_pods("first");
  until("the second pod's binding", [&] { return bound("second") == 1; });
  EXPECT_EQ(pods("second").at(0).why, "");
}

}  // namespace
}  // namespace quoin
