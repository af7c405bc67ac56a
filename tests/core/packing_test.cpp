#include <gmock/gmock.h>

#include "core/packing/sliver_prices.hpp"
#include "support/scenario.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::Pair;

// Runs jobs that soon end, so that the placer has seen them.
void show(Scenario& s, int copies, JobSketch sketch) { s.at(0s).submit(copies, sketch.runs(1s)); }

TEST(SliverPrices, AGapIsWorthWhatTheSharesThatFitItWouldOtherwiseCost) {
  const core::SliverPrices prices = core::price_slivers({{800, 100}, {500, 100}, {100, 10}});

  EXPECT_NEAR(prices[800], 1000, 50);  // Its remainder would go unused anyway.
  EXPECT_NEAR(prices[500], 500, 50);
  EXPECT_NEAR(prices[200], 0, 50);  // Such gaps far outnumber the shares that fit them.
  EXPECT_EQ(prices[99], 0);
}

TEST(Packing, AShareLeavesAGapThatTheMixCanUse) {
  Scenario s{nodes(1).gpus(3)};
  s.at(0s).tell(MixKnown{{{job("").gpus(0.5).request, 100}, {job("").gpus(0.1).request, 10}}});
  s.at(0s).submit(job("half").gpus(0.5));
  s.at(1s).tell(ForeignClaimed{ForeignId(1), {NodeId(0), {1}}, {.gpus = MilliGpus(400)}});
  s.at(2s).submit(job("tenth").gpus(0.1));

  s.run_until(2s);
  EXPECT_EQ(s["tenth"].seats.at(0).devices, DeviceSet({1}));  // The fullest device would be 0.
}

TEST(Packing, AHungryPodGoesWhereItStrandsNoGpus) {
  const std::vector<std::pair<std::vector<NodesSketch>, std::array<JobSketch, 2>>> cases = {
      {{nodes(1).cpus(64), nodes(1).cpus(128)}, {job("usual").cpus(8), job("hungry").cpus(60)}},
      {{nodes(1).memory(gibibytes(64)), nodes(1).memory(gibibytes(128))},
       {job("usual").memory(gibibytes(8)), job("hungry").memory(gibibytes(60))}},
      {{nodes(1).has("io", 64), nodes(1).has("io", 128)},
       {job("usual").needs("io", 8), job("hungry").needs("io", 60)}},
  };
  for (const auto& [sketches, jobs] : cases) {
    Scenario s{cluster_of(sketches)};
    show(s, 8, jobs[0]);
    s.at(1h).submit(jobs[1]);

    s.run_until(1h);
    EXPECT_THAT(s["hungry"].nodes(), ElementsAre(2));
  }
}

TEST(Packing, LooksPastARunOfEqualNodesForOtherHardware) {
  Scenario s{cluster_of({nodes(20).cpus(64), nodes(1).cpus(128)})};
  show(s, 8, job("usual").cpus(8));
  s.at(1h).submit(job("hungry").cpus(60));

  s.run_until(1h);
  EXPECT_THAT(s["hungry"].nodes(), ElementsAre(21));
}

TEST(Packing, AKindThatNeverOccursCarriesNoWeight) {
  Scenario s{nodes(2)};
  s.at(0s).tell(MixKnown{{{job("").gpus(0.5).request, 0}}});
  s.at(0s).submit(job("A").gpus(0.5));

  s.run_until(0s);
  EXPECT_EQ(s["A"].first_start(), 0s);
}

TEST(Packing, KeepsASoughtAfterModelForThoseWhoNeedIt) {
  Scenario s{cluster_of({nodes(1).model("A100"), nodes(1).model("T4")})};
  show(s, 4, job("picky").models({"A100"}));
  s.at(30min).restart();
  s.at(1h).submit(job("easy"));

  s.run_until(1h);
  EXPECT_THAT(s["easy"].nodes(), ElementsAre(2));
}

TEST(Packing, PowerPrefersEfficientGpusUntilTheClusterNearsFull) {
  Cluster cluster = cluster_of(
      {nodes(1).gpus(2).model("A100"), nodes(1).gpus(4).model("T4"), nodes(1).gpus(64).model("filler")});
  cluster.rules.settings.placer = "power";
  for (const bool nearly_full : {false, true}) {
    Scenario s{cluster};
    if (nearly_full) s.at(0s).tell(ForeignClaimed{ForeignId(1), {NodeId(2), {}}, {.gpus = whole_gpus(64)}});
    s.at(1s).submit(job("A"));

    s.run_until(1s);
    EXPECT_THAT(s["A"].nodes(), ElementsAre(nearly_full ? 1 : 2));
  }
}

// Each of two nodes is left with one small job, and then a job needs a whole node.
void scatter(Scenario& s, JobSketch small) {
  s.at(0s).submit(job("gap").gpus(6).runs(10s));
  s.at(1s).submit(2, small.gpus(2).exits_within(20s));
  s.at(1h).submit(job("whole").gpus(8));
  s.at(1h + 5s).submit(job("newcomer").gpus(6).priority(1));
}

Cluster defragmenting(bool on) {
  Cluster cluster = cluster_of({nodes(2)});
  cluster.rules.settings.defragment = on;
  cluster.rules.settings.preemption = false;
  return cluster;
}

TEST(Defragment, MovesACheckpointingJobToSeatsThatAreHeldForIt) {
  Scenario s{defragmenting(true)};
  scatter(s, job("small").checkpoints_every(10min));

  s.run_until(2h);
  EXPECT_THAT(s["small1"].stops, ElementsAre(Pair(1h, StopCause::moved)));
  EXPECT_THAT(s["small1"].starts, ElementsAre(1s, 1h + 20s));
  EXPECT_EQ(s["whole"].first_start(), 1h + 20s);
  EXPECT_EQ(s.evictions(), 1);
}

TEST(Defragment, MovesNothingIfItIsOffOrWorkWouldBeLostOrTheWaitIsShort) {
  const std::vector<std::pair<bool, JobSketch>> cases = {
      {false, job("small").checkpoints_every(10min)},
      {true, job("small").preemptible()},
      {true, job("small").checkpoints_every(10min).time_limit(1h + 5s)},
  };
  for (const auto& [on, small] : cases) {
    Scenario s{defragmenting(on)};
    scatter(s, small);

    s.run_until(1h + 1s);
    EXPECT_EQ(s.evictions(), 0);
  }
}

}  // namespace
}  // namespace quoin
