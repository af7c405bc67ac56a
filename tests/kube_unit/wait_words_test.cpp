#include "kube/status/wait_words.hpp"

#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin::kube {
namespace {

constexpr Time kSomeMorning(1'800'000'000s);

TEST(WaitWords, MoreNodesHelpWhereRoomLacks) {
  Scenario scenario(nodes(1));
  scenario.at(0s).submit(job("first").gpus(8));
  scenario.at(1s).submit(job("second").gpus(8));
  scenario.at(1s).submit(job("huge").gpus(8).pods(2));
  scenario.run_until(2s);

  EXPECT_TRUE(scenario.why("second").more_nodes_would_help());
  EXPECT_TRUE(scenario.why("huge").more_nodes_would_help());

  scenario.run_until(48h);
  EXPECT_TRUE(scenario.why("second").more_nodes_would_help()) << scenario.why("second").remedy;
}

TEST(WaitWords, MoreNodesDoNotHelpUnderAQuota) {
  Scenario scenario(cluster_of(nodes(4), {{.name = "small", .limit = whole_gpus(8)}}));
  scenario.at(0s).submit(job("first").gpus(8).in("small").preemptible());
  scenario.at(1s).submit(job("second").gpus(8).in("small").preemptible());
  scenario.at(1s).submit(job("huge").gpus(8).pods(2).in("small").preemptible());
  scenario.at(1s).submit(job("astray").in("nowhere"));
  scenario.run_until(2s);

  for (const char* name : {"second", "huge", "astray"}) {
    EXPECT_THAT(scenario.why(name).reason, testing::HasSubstr("queue"));
    EXPECT_FALSE(scenario.why(name).more_nodes_would_help()) << name;
  }
}

TEST(WaitWords, ACountdownIsNoChangeButACountIs) {
  const auto no_room = [](int fit) {
    return Explanation{cause::VictimsProtected{{lack::TooFewPodsFit{fit, 4, kOneGpu}}, kSomeMorning + 190s}};
  };

  EXPECT_THAT(waiting_message_for(no_room(2), kSomeMorning),
              testing::EndsWith("the first in 3m 10s. As of 2027-01-15T08:00:00Z."));
  EXPECT_THAT(gist_of(no_room(2)), testing::Not(testing::HasSubstr("3m 10s")));
  EXPECT_NE(gist_of(no_room(2)), gist_of(no_room(3)));
}

TEST(WaitWords, TheMessageSaysWhenThePodShouldStart) {
  EXPECT_EQ(
      waiting_message_for({cause::OnHold{}, kSomeMorning + 1h}, kSomeMorning),
      "Quoin: it is held. What would help: releasing it. It should start at about 2027-01-15T09:00:00Z.");
}

TEST(WaitWords, ADistantStartMayDriftFurther) {
  EXPECT_FALSE(start_has_moved(kSomeMorning + 10h, kSomeMorning + 11h, kSomeMorning));
  EXPECT_TRUE(start_has_moved(kSomeMorning + 5min, kSomeMorning + 10min, kSomeMorning));
  EXPECT_TRUE(start_has_moved(std::nullopt, kSomeMorning, kSomeMorning));
}

}  // namespace
}  // namespace quoin::kube
