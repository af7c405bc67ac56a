#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/json_output.hpp"

namespace quoin {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> texts_at(const JsonOutput& output, std::string_view pointer) {
  std::vector<std::string> texts;
  for (const auto& text : output.json().at_pointer(pointer).as_array()) texts.emplace_back(text.as_string());
  return texts;
}

std::vector<std::string> policies_of(const JsonOutput& output) {
  std::vector<std::string> names;
  for (const auto& result : output.json().at("results").as_array())
    names.emplace_back(result.at("policy").as_string());
  return names;
}

// On one node, the site let the small job pass the blocked one, as backfill does.
constexpr const char* kBackfilledPast =
    "id,submit,start,duration,gpus,time_limit\n"
    "a,0,0,10000,4,10000\n"
    "b,10,10000,1000,8,1000\n"
    "c,20,20,5000,4,5000\n";

TEST(Compare, ShowsWhatReallyHappenedFirstAndFindsTheNearestBaseline) {
  const TempDir dir;
  const JsonOutput output =
      quoin_json({"compare", dir.write("jobs.csv", kBackfilledPast), "--cluster", "1x8"});

  EXPECT_THAT(policies_of(output), ElementsAre("actual", "fifo", "backfill", "stock", "quoin"));
  EXPECT_EQ(output["/results/0/wait/mean"], 3330);
  EXPECT_EQ(output["/results/0/trace/gpu_seconds"], 68000);
  EXPECT_DOUBLE_EQ(output["/results/0/utilization/allocated"], 68000.0 / 88000);
  EXPECT_EQ(output.json().at_pointer("/fidelity/baseline"), "backfill");
  EXPECT_EQ(output.json().at_pointer("/fidelity/close"), true);
}

TEST(Compare, SaysBeforeAnyFigureThatNoBaselineReproducesThePast) {
  const TempDir dir;
  const std::string trace = dir.write("jobs.csv", "submit,start,duration\n0,5000,100\n10,9000,100\n");
  const std::string text = run_quoin({"compare", trace, "--cluster", "1x8"}).out;

  EXPECT_LT(text.find("is not close to what really happened"), text.find("Wait, mean"));
}

TEST(Compare, CutsThePastShortAtUntil) {
  const TempDir dir;
  const JsonOutput output = quoin_json({"compare", dir.write("jobs.csv", kBackfilledPast), "--cluster", "1x8",
                                        "--until", "6000", "--policy", "quoin"});

  EXPECT_THAT(policies_of(output), ElementsAre("actual", "backfill", "quoin"));
  EXPECT_EQ(output["/results/0/jobs/started"], 2);
  EXPECT_EQ(output["/results/0/jobs/finished"], 1);
  EXPECT_DOUBLE_EQ(output["/results/0/utilization/allocated"], 44000.0 / 48000);
}

TEST(Compare, AVariantReplacesOnlyWhatItGives) {
  const TempDir dir;
  const std::string trace = dir.write("jobs.csv", "submit,duration,gpus,queue\n0,100,8,a\n0,100,8,a\n");
  const std::string cluster = dir.write(
      "cluster.yaml",
      "nodes: [{names: 'n[1-2]', gpus: 8}]\nqueues: [{name: a, nodes: n1}]\npolicy: {health: off}\n");
  const std::string larger = dir.write("larger.yaml", "nodes: [{names: 'n[1-3]', gpus: 8}]\n");
  const std::string open = dir.write("open.yaml", "queues: [{name: a}]\n");
  const JsonOutput output = quoin_json(
      {"compare", trace, "--cluster", cluster, "--variant", "larger=" + larger, "--variant", "open=" + open});

  EXPECT_THAT(policies_of(output), ElementsAre("quoin", "larger", "open"));
  EXPECT_EQ(output["/results/0/wait/max"], 100);
  EXPECT_EQ(output["/results/1/wait/max"], 0);
  EXPECT_EQ(output["/results/1/cluster/gpus"], 24);
  EXPECT_EQ(output["/results/2/wait/max"], 0);
  EXPECT_EQ(output["/results/2/cluster/gpus"], 16);
}

TEST(Compare, AnAssumptionFillsOnlyGapsAndLabelsTheResult) {
  const TempDir dir;
  const std::string trace =
      dir.write("jobs.csv", "submit,duration,gpus,priority,checkpoint\n0,9000,8,0,\n1000,10,8,9,1h\n");
  const JsonOutput plain = quoin_json({"replay", trace, "--cluster", "1x8"});
  const JsonOutput assumed = quoin_json({"replay", trace, "--cluster", "1x8", "--assume", "checkpoint=30m"});

  EXPECT_EQ(plain["/evictions"], 0);
  EXPECT_THAT(texts_at(plain, "/notes"), Contains(HasSubstr("does not say how busy")));
  EXPECT_EQ(assumed["/evictions"], 1);
  EXPECT_THAT(texts_at(assumed, "/assumptions"), ElementsAre("checkpoint=30m"));
  EXPECT_THAT(texts_at(assumed, "/notes"), Contains(HasSubstr("assumed for the 1 job that")));
}

TEST(Compare, NamesWhatIsWrongWithAVariantOrAnAssumption) {
  const TempDir dir;
  const std::string trace = dir.write("jobs.csv", kBackfilledPast);
  const std::vector<std::array<std::string, 3>> cases = {{"--variant", "2x8", "NAME=FILE"},
                                                         {"--variant", "actual=2x8", "taken"},
                                                         {"--assume", "checkpoint", "COLUMN=VALUE"},
                                                         {"--assume", "chekpoint=1h", "checkpoint"},
                                                         {"--assume", "comm=7", "comm"},
                                                         {"--assume", "gpus=2", "no job lacks"}};
  for (const auto& [flag, value, hint] : cases) {
    const ProgramResult result = run_quoin({"compare", trace, "--cluster", "1x8", flag, value});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, AllOf(HasSubstr(flag), HasSubstr(hint)));
  }
}

}  // namespace
}  // namespace quoin
