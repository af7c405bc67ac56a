#include "kube/status/wait_words.hpp"

#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

constexpr Time kSomeMorning(1'800'000'000s);

TEST(WaitWords, MoreNodesHelpWhereRoomLacks) {
  Scenario scenario(nodes(1));
  scenario.at(0s).submit(job("first").gpus(8));
  scenario.at(1s).submit(job("second").gpus(8));
  scenario.at(1s).submit(job("huge").gpus(8).pods(2));
  scenario.run_until(2s);

  EXPECT_TRUE(more_nodes_would_help(scenario.why("second")));
  EXPECT_TRUE(more_nodes_would_help(scenario.why("huge")));

  scenario.run_until(48h);
  EXPECT_TRUE(more_nodes_would_help(scenario.why("second"))) << scenario.why("second").remedy;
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
    EXPECT_FALSE(more_nodes_would_help(scenario.why(name))) << name;
  }
}

TEST(WaitWords, ACountdownIsNoChangeButACountIs) {
  const auto gist = [](const char* reason, const char* remedy, Duration later) {
    return gist_of_message(
        waiting_message_for({reason, remedy, kSomeMorning + 1h + later}, kSomeMorning + later));
  };

  EXPECT_EQ(gist("2 GPUs are free", "in 3m 10s it can", 0s), gist("2 GPUs are free", "in 45s it can", 145s));
  EXPECT_NE(gist("2 GPUs are free", "", 0s), gist("3 GPUs are free", "", 0s));
}

TEST(WaitWords, TheMessageSaysWhenThePodShouldStart) {
  EXPECT_EQ(waiting_message_for({"it is full", "an end", kSomeMorning + 1h}, kSomeMorning),
            "Quoin: it is full. What would help: an end. It should start at about 2027-01-15T09:00:00Z.");
}

TEST(WaitWords, ADistantStartMayDriftFurther) {
  EXPECT_FALSE(start_has_moved(kSomeMorning + 10h, kSomeMorning + 11h, kSomeMorning));
  EXPECT_TRUE(start_has_moved(kSomeMorning + 5min, kSomeMorning + 10min, kSomeMorning));
  EXPECT_TRUE(start_has_moved(std::nullopt, kSomeMorning, kSomeMorning));
}

}  // namespace
}  // namespace quoin
