#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

// Nodes of 8 GPUs, each with its own `host` and the `site` given, if any. Neither label is a level.
Cluster sites(const std::vector<std::string>& names) {
  std::vector<NodesSketch> sketches;
  for (const std::string& name : names) {
    sketches.push_back(nodes(1).in("host", std::to_string(sketches.size())));
    if (!name.empty()) sketches.back().in("site", name);
  }
  return cluster_of(sketches);
}

NodeSetDefined set_of(const std::string& name, const std::vector<int>& numbers) {
  NodeSetDefined event{name, std::vector<NodeId>()};
  for (const int number : numbers) event.nodes->emplace_back(number - 1);
  return event;
}

ForeignClaimed stranger_on(int number, const Affinity& affinity) {
  return {ForeignId(number), {NodeId(number - 1), {}}, {.gpus = MilliGpus(), .affinity = affinity}};
}

TEST(NodeSet, EachGroupKeepsToItsOwn) {
  Scenario s{nodes(4)};
  s.at(0s).tell(set_of("head", {4}));
  s.at(0s).tell(set_of("workers", {2, 3}));
  s.at(0s).submit(job("gang").among("head").and_also().pods(2).gpus(8).among("workers"));
  s.at(1s).submit(job("late").among("workers"));

  s.run_until(1min);
  EXPECT_THAT(s["gang"].nodes(), ElementsAre(4, 2, 3));
  EXPECT_THAT(s.why("late").reason, HasSubstr("its selectors, tolerations and volumes"));
  EXPECT_FALSE(s.why("late").never_fits());
}

TEST(NodeSet, WhetherAJobCanEverFitFollowsItsDefinition) {
  Scenario s{nodes(2)};
  s.at(0s).submit(job("picky").pods(2).gpus(8).among("some"));
  s.run_until(1s);
  EXPECT_TRUE(s.why("picky").never_fits());
  EXPECT_THAT(s.why("picky").reason, HasSubstr("no node that its selectors, tolerations and volumes allow"));

  s.at(10s).tell(set_of("some", {2}));
  s.run_until(10s);
  EXPECT_THAT(s.why("picky").reason, HasSubstr("room for 1 of its 2 pods"));

  s.at(20s).tell(set_of("some", {1, 2}));
  s.at(30s).tell(NodeSetDefined{"some"});
  s.at(30s).submit(job("next").among("some"));
  s.run_until(1min);
  EXPECT_EQ(s["picky"].first_start(), 20s);
  EXPECT_EQ(s["picky"].pods_running, 2);
  EXPECT_TRUE(s.why("next").never_fits());
}

TEST(NodeSet, ANominationOnANodeThatLeavesItIsGivenUp) {
  Scenario s{nodes(2)};
  s.at(0s).tell(set_of("some", {1}));
  s.at(0s).submit(job("slow").gpus(8).among("some").preemptible().grace(5min).exits_within(5min));
  s.at(0s).submit(job("other").gpus(8));
  s.at(10s).submit(job("urgent").gpus(8).among("some").priority(9));
  s.run_until(10s);
  ASSERT_TRUE(s.engine().find(s["urgent"].id)->nomination);

  s.at(20s).tell(set_of("some", {2}));
  s.run_until(20s);
  EXPECT_FALSE(s.engine().find(s["urgent"].id)->nomination);
}

TEST(AntiAffinity, APodThatHasAntiAffinityToItselfGetsADomainToItself) {
  Scenario s{sites({"a", "a", "b", "c"})};
  s.at(0s).submit(job("three").pods(3).matched_by("web").anti_affinity("web", "site").runs(1min));
  s.at(1s).submit(job("fourth").matched_by("web").anti_affinity("web", "site"));
  s.at(1s).submit(job("four").pods(4).matched_by("db").anti_affinity("db", "site"));

  s.run_until(10s);
  EXPECT_THAT(s["three"].nodes(), UnorderedElementsAre(1, 3, 4));
  EXPECT_THAT(s.why("fourth").reason, HasSubstr("anti-affinity"));
  EXPECT_TRUE(s.why("four").never_fits());
  EXPECT_THAT(s.why("four").reason, HasSubstr("anti-affinity"));
  s.run_until(1h);
  EXPECT_EQ(s["fourth"].first_start(), 1min);
}

TEST(AntiAffinity, AGangIsSpreadOverTheRacksOfAZone) {
  Scenario s{
      cluster_of({nodes(2).in("rack", "r1").in("zone", "z"), nodes(2).in("rack", "r2").in("zone", "z")})};
  s.at(0s).submit(job("pair").pods(2).matched_by("m").anti_affinity("m", "rack"));
  s.run_until(1s);
  EXPECT_THAT(s["pair"].nodes(), ElementsAre(1, 3));
}

TEST(AntiAffinity, WorksBothWaysAndCountsOthersPods) {
  Scenario s{sites({"a", "b", "c"})};
  s.at(0s).tell(stranger_on(1, {.matched_by = {"noisy"}}));
  s.at(0s).tell(stranger_on(2, {.anti_affinity = {{"quiet", "site"}}}));
  s.at(0s).submit(job("shy").matched_by("quiet").anti_affinity("noisy", "site"));
  s.run_until(1s);
  EXPECT_THAT(s["shy"].nodes(), ElementsAre(3));
}

TEST(Affinity, ANodeWithoutTheLabelFailsAffinityAndPassesAntiAffinity) {
  Scenario s{sites({""})};
  s.at(0s).submit(job("apart").pods(2).matched_by("m").anti_affinity("m", "site"));
  s.at(0s).submit(job("together").matched_by("n").pod_affinity("n", "site"));
  s.run_until(1s);
  EXPECT_EQ(s["apart"].pods_running, 2);
  EXPECT_THAT(s.why("together").reason, HasSubstr("pod affinity needs the label 'site'"));
}

TEST(Affinity, APodWaitsForWhatItRequiresAndStartsWhenThatComes) {
  Scenario s{sites({"a", "b"})};
  s.at(0s).submit(job("client").pod_affinity("cache", "site"));
  s.run_until(1s);
  EXPECT_FALSE(s.why("client").never_fits());
  EXPECT_THAT(s.why("client").reason, HasSubstr("pod affinity"));

  s.at(10s).tell(stranger_on(2, {.matched_by = {"cache"}}));
  s.run_until(1min);
  EXPECT_EQ(s["client"].first_start(), 10s);
  EXPECT_THAT(s["client"].nodes(), ElementsAre(2));
}

TEST(Affinity, AChainOfAffinitiesStartsInOnePass) {
  Scenario s{sites({"a"})};
  for (int link = 5; link > 0; --link) {
    s.at(0s).submit(job("link" + std::to_string(link))
                        .matched_by(std::to_string(link))
                        .pod_affinity(std::to_string(link - 1), "host"));
  }
  s.at(10s).submit(job("link0").matched_by("0"));
  s.run_until(10s);
  EXPECT_EQ(s.running("link"), 6);
}

TEST(Affinity, AGangWithAffinityForItselfFindsTheDomainThatHoldsIt) {
  Scenario s{sites({"a", "b", "c", "b", "c", "c"})};
  s.at(0s).submit(job("gang").pods(3).gpus(8).matched_by("g").pod_affinity("g", "site"));
  s.run_until(1s);
  EXPECT_THAT(s["gang"].nodes(), ElementsAre(3, 5, 6));
}

TEST(Affinity, ALeaderIsPlacedFirstWhereItsWorkersHaveRoom) {
  Scenario s{sites({"a", "b", "b", "b"})};
  s.at(0s).submit(job("gang").pods(2).gpus(8).pod_affinity("leader", "site").and_also().matched_by("leader"));
  s.run_until(1s);
  EXPECT_THAT(s["gang"].nodes(), UnorderedElementsAre(2, 3, 4));
}

TEST(Affinity, ANominationMeetsNoAffinityButKeepsOthersAway) {
  Scenario s{sites({"a"})};
  s.at(0s).submit(job("slow").gpus(8).preemptible().exits_within(20s));
  s.at(10s).submit(job("urgent").gpus(8).priority(9).matched_by("m").runs(1min));
  s.at(11s).submit(job("friend").gpus(0).pod_affinity("m", "host"));
  s.at(11s).submit(job("foe").gpus(0).anti_affinity("m", "host"));
  s.run_until(1h);
  EXPECT_EQ(s["urgent"].first_start(), 30s);
  EXPECT_EQ(s["friend"].first_start(), 30s);
  EXPECT_EQ(s["foe"].first_start(), 90s);
}

TEST(EvictionByAffinity, AGangWithAffinityForItselfClearsOneDomain) {
  Scenario s{sites({"a", "b", "c", "b"})};
  s.at(0s).submit(4, job("low").gpus(8).preemptible());
  s.at(10s).submit(job("gang").pods(2).gpus(8).priority(9).matched_by("g").pod_affinity("g", "site"));
  s.run_until(1min);
  EXPECT_THAT(s["gang"].nodes(), ElementsAre(2, 4));
  EXPECT_EQ(s.evictions(), 2);
}

TEST(EvictionByAffinity, TakesWhatItConflictsWithAndSparesWhatItRequires) {
  Scenario s{sites({"a"})};
  s.at(0s).submit(job("noisy").matched_by("noisy").preemptible());
  s.at(0s).submit(job("plain").gpus(6).preemptible());
  s.at(5s).submit(job("cache").matched_by("cache").preemptible());
  s.at(10s).submit(
      job("urgent").gpus(2).priority(9).anti_affinity("noisy", "host").pod_affinity("cache", "host"));
  s.run_until(1min);
  EXPECT_EQ(s["urgent"].first_start(), 10s);
  EXPECT_EQ(s["noisy"].evictions(), 1);
  EXPECT_EQ(s["cache"].evictions(), 0);
}

TEST(EvictionByAffinity, NobodyIsEvictedWhereTheJobCouldNotGo) {
  Scenario s{sites({"a", "b"})};
  s.at(0s).tell(set_of("second", {2}));
  s.at(0s).tell(stranger_on(2, {.matched_by = {"noisy"}}));
  s.at(0s).submit(2, job("low").gpus(8).preemptible());
  s.at(10s).submit(job("shy").priority(9).among("second").anti_affinity("noisy", "site"));
  s.at(10s).submit(job("lonely").priority(9).pod_affinity("absent", "site"));
  s.run_until(1h);
  EXPECT_EQ(s.evictions(), 0);
}

TEST(Evicts, AJobThatDeclinesWaitsWhereAnotherPreempts) {
  Scenario s{nodes(1)};
  s.at(0s).submit(job("low").gpus(8).preemptible());
  s.at(10s).submit(job("polite").gpus(8).priority(9).evicts_nobody());
  s.run_until(1min);
  EXPECT_EQ(s.evictions(), 0);

  s.at(2min).submit(job("next").gpus(8).priority(10));
  s.run_until(3min);
  EXPECT_EQ(s["next"].first_start(), 2min);
}

TEST(Evicts, AJobThatDeclinesMovesNobody) {
  for (const bool evicts : {true, false}) {
    Cluster cluster = cluster_of({nodes(2)});
    cluster.rules.settings.defragment = true;
    Scenario s{cluster};
    s.at(0s).submit(job("small1").checkpoints_every(1min));
    s.at(0s).submit(job("filler").gpus(7).runs(1min));
    s.at(1s).submit(job("small2").checkpoints_every(1min));
    JobSketch wide = job("wide").gpus(8);
    s.at(2min).submit(evicts ? wide : wide.evicts_nobody());
    s.run_until(10min);
    EXPECT_EQ(s.evictions(), evicts ? 1 : 0);
  }
}

}  // namespace
}  // namespace quoin
