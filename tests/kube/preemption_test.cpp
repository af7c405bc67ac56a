#include <boost/json/parse.hpp>

#include "kube/fixture.hpp"

namespace quoin {
namespace {

class KubePreemption : public KubeTest {
 protected:
  // Two racks of two nodes, full of pods of four GPUs.
  void fill_cluster(const Words& flags = {}) {
    admin().send("POST", "/apis/scheduling.k8s.io/v1/priorityclasses",
                 {{"metadata", {{"name", "urgent"}}}, {"value", 1000}});
    add_rack("a", 2);
    add_rack("b", 2);
    start_quoin(flags);
    add(8, PodManifest("low").gpus(4).label("app", "low"));
    until_running("low", 8);
  }

  static PodManifest urgent_gang_of(int size) {
    return PodManifest("urgent").gpus(8).gang_of(size).priority_class("urgent");
  }

  [[nodiscard]] std::string budgets() const { return path_of("poddisruptionbudgets", "/apis/policy/v1"); }

  void allow_one_disruption() {
    plane().start_controllers();
    admin().post(budgets(), boost::json::parse(R"({"metadata": {"name": "low"},
        "spec": {"minAvailable": 7, "selector": {"matchLabels": {"app": "low"}}}})"));
    until("the budget to be counted",
          [&] { return admin().get(budgets() + "/low").at_pointer("/status/disruptionsAllowed") == 1; });
  }
};

TEST_F(KubePreemption, ClearsOneRackAndNoMore) {
  fill_cluster();

  add(2, urgent_gang_of(2).within("rack"));
  until_running("urgent", 2);

  EXPECT_THAT(nodes_of("urgent"),
              testing::AnyOf(testing::ElementsAre("a1", "a2"), testing::ElementsAre("b1", "b2")));
  EXPECT_EQ(running("low"), 4);
  until("the victims to be told for whom", [&] {
    std::string events;
    for (int pod = 0; pod < 8; ++pod) events += events_of("low-" + std::to_string(pod));
    return events.find("to make room for the gang of pod ") != std::string::npos;
  });
}

TEST_F(KubePreemption, AGangThatCanNeverFitEvictsNobody) {
  fill_cluster();

  add(5, urgent_gang_of(5));
  until_explained("urgent-4");

  EXPECT_EQ(running("low"), 8);
  EXPECT_EQ(bound("urgent"), 0);
}

TEST_F(KubePreemption, EvictsNobodyUntilTheBudgetAllowsTheWholePlan) {
  fill_cluster();
  allow_one_disruption();

  add(1, urgent_gang_of(1));
  EXPECT_THAT(until_explained("urgent"),
              testing::AllOf(testing::ContainsRegex("the disruption budget .*low forbids it"),
                             testing::Not(testing::HasSubstr("minimum run time"))));
  EXPECT_EQ(running("low"), 8);

  admin().patch(budgets() + "/low", {{"spec", {{"minAvailable", 6}}}});
  until_running("urgent", 1);
  EXPECT_EQ(running("low"), 6);
}

TEST_F(KubePreemption, IsOffWithNoEvict) {
  fill_cluster({"--no-evict"});

  add(1, urgent_gang_of(1));
  until_explained("urgent");

  EXPECT_EQ(running("low"), 8);
}

}  // namespace
}  // namespace quoin
