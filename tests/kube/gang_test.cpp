#include <chrono>

#include "kube/fixture.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;

// Two Jobs of eight GPUs each, on twelve GPUs, whose pods reach the scheduler alternately.
class KubeRivalJobs : public KubeTest {
 protected:
  void submit_to(const std::string& scheduler) {
    for (const char* name : {"n1", "n2", "n3"}) add(NodeManifest(name).gpus(4));
    for (const char* name : {"left", "right"})
      add_job(8, PodManifest(name).gang_of(8).scheduler(scheduler).gated());
    until("the Jobs' pods", [&] { return pods().size() == 16; });
    const std::vector<SeenPod> left = pods("left");
    const std::vector<SeenPod> right = pods("right");
    for (std::size_t index = 0; index < 8; ++index) {
      for (const SeenPod& pod : {left.at(index), right.at(index)})
        admin().patch(path_of("pods/" + pod.name), {{"spec", {{"schedulingGates", nullptr}}}});
    }
  }

  bool is_complete(const std::string& job) {
    return !string_at(admin().get(path_of("jobs/" + job, "/apis/batch/v1")), "/status/completionTime")
                .empty();
  }
};

TEST_F(KubeRivalJobs, DeadlockUnderTheStockScheduler) {
  const ControlPlane::Process stock = plane().start_stock_scheduler();
  // Pods that it finds on starting have lost their order of arrival.
  add(PodManifest("first").scheduler("default-scheduler"));
  until_explained("first");
  admin().remove(path_of("pods/first"));

  submit_to("default-scheduler");
  until_running("", 12);

  EXPECT_LT(running("left"), 8);
  EXPECT_LT(running("right"), 8);
}

TEST_F(KubeRivalJobs, RunInTurnUnderQuoin) {
  start_quoin();
  submit_to("quoin");

  until_running("left", 8);
  until_explained("right");
  EXPECT_EQ(bound("right"), 0);

  end_pods("left");
  until_running("right", 8);
  end_pods("right");
  until("both Jobs to complete", [&] { return is_complete("left") && is_complete("right"); });
}

using KubeGang = KubeTest;

TEST_F(KubeGang, LandsInOneRack) {
  add_rack("a", 2);
  add_rack("b", 3);
  add_rack("c", 3);
  add(PodManifest("tenant").foreign_on("b2"));
  start_quoin();

  add_job(3, PodManifest("train").gpus(8).gang_of(3));
  until_running("train", 3);

  EXPECT_THAT(nodes_of("train"), ElementsAre("c1", "c2", "c3"));
}

TEST_F(KubeGang, WaitsForItsLastMember) {
  add_rack("a", 1);
  start_quoin();
  PodManifest member = PodManifest("train").gang_of(3);

  add(2, member);
  add(PodManifest("later"));
  until_running("later", 1);
  EXPECT_EQ(bound("train"), 0);

  add(member.named("train-2"));
  until_running("train", 3);
}

TEST_F(KubeGang, KeepsAFailedMembersSeatForItsReplacement) {
  add_rack("a", 2);
  start_quoin();
  PodManifest member = PodManifest("train").gpus(8).gang_of(2);
  add(2, member);
  until_running("train", 2);
  add(PodManifest("rival").gpus(8));
  until_explained("rival");

  end_pods("train-1", "Failed");
  add(member.named("train-again"));
  until_running("train-again", 1);

  EXPECT_EQ(running("train-0"), 1);
  EXPECT_EQ(bound("rival"), 0);
}

TEST_F(KubeGang, IsNotRolledBackBecauseItsMinimumRose) {
  add_rack("a", 2);
  start_quoin({"--gang-patience", "1s"});
  add(2, PodManifest("train").gpus(8).gang_of(2));
  until_running("train", 2);

  PodManifest third = PodManifest("train").gpus(8).gang_of(3);
  add(third.named("train-2"));
  const auto past_patience = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  until("its patience to run out", [&] { return std::chrono::steady_clock::now() > past_patience; });

  EXPECT_EQ(running("train"), 2);
}

TEST_F(KubeGang, AReplacementJoinsSurvivorsThatMayNotBeEvicted) {
  add_rack("a", 2);
  start_quoin({"--no-evict"});
  PodManifest member = PodManifest("train").gpus(8).gang_of(2);
  add(2, member);
  until_running("train", 2);

  admin().remove("/api/v1/nodes/" + pods("train-1").at(0).node);
  add_rack("b", 1);
  add(PodManifest("witness").gpus(0));
  until_running("witness", 1);
  end_pods("train-1", "Failed");
  add(member.named("train-again"));
  until_running("train-again", 1);

  EXPECT_EQ(running("train-0"), 1);
}

}  // namespace
}  // namespace quoin
