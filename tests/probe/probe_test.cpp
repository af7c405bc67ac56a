#include "gpu/probe.hpp"

#include <gmock/gmock.h>

#include "probe/stand_in_probe.hpp"
#include "support/files.hpp"

namespace quoin {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using enum ProbeResult;

std::vector<ProbeResult> outcomes_on_node_with(const std::string& fault) {
  SpeedJudge judge;
  std::vector<ProbeResult> outcomes;
  for (const char* uuid : {"GPU-first", "GPU-second", "GPU-third"}) {
    outcomes.push_back(judge.judge(uuid, "A100", probe_with(fault, {.uuid = uuid})).outcome);
  }
  return outcomes;
}

ProbeReport pass_at(double speed) { return {.outcome = passed, .speed = speed}; }

TEST(KnownAnswer, ThePtxComputesWhatTheCpuExpects) {
  for (const int seed : {0, 1, 20'260'101}) {
    const ProbeReport report = probe_with("", {.seed = seed});
    EXPECT_EQ(report.outcome, passed);
    EXPECT_THAT(report.evidence, HasSubstr("no fault found on 2 of 2 SMs in arithmetic and "));
    EXPECT_GT(report.speed, 0);
  }
}

TEST(KnownAnswer, AFlippedBitConvictsThatCardAndNoOther) {
  EXPECT_THAT(outcomes_on_node_with("GPU-second flip churn fma.rn.f32 0"),
              ElementsAre(passed, wrong_answer, passed));
}

TEST(KnownAnswer, ASlowCardIsConvictedAndNoOther) {
  EXPECT_THAT(outcomes_on_node_with("GPU-second slow"), ElementsAre(passed, slow, passed));
}

TEST(KnownAnswer, OneWrongBitInAnyUnitShowsAndNamesItsSm) {
  for (const char* flip : {"mad.lo.u64 0", "mad.lo.u64 63", "fma.rn.f32 22", "fma.rn.f32 31", "fma.rn.f64 0",
                           "fma.rn.f64 52", "fma.rn.f64 63"}) {
    EXPECT_THAT(probe_with(std::string("flip churn ") + flip).evidence,
                AllOf(HasSubstr("wrong arithmetic in 1 of 192 threads: SM 1"), HasSubstr("(seed 1)")))
        << flip;
  }
}

TEST(KnownAnswer, OneWrongBitInMemoryShows) {
  const ProbeReport report = probe_with("flip fill st.global.u64 63");
  EXPECT_EQ(report.outcome, wrong_answer);
  EXPECT_THAT(report.evidence, HasSubstr("wrong memory in 1 of 192 threads"));
}

TEST(KnownAnswer, AStuckBitShowsAlmostAnywhereInMemory) {
  for (const int percent : {5, 11, 50, 90}) {
    EXPECT_THAT(probe_with("stuck " + std::to_string(percent)).evidence, HasSubstr("wrong memory in 1 of"))
        << percent;
  }
}

TEST(KnownAnswer, MemoryIsLeftForADesktopAndForTheHost) {
  EXPECT_THAT(probe_with("").evidence, HasSubstr("or in 576Ki of its 621Ki of free memory"));
  EXPECT_THAT(probe_with("", {.card = "89 display"}).evidence, HasSubstr("456Ki of its 621Ki"));
  EXPECT_THAT(probe_with("", {.card = "121 integrated"}).evidence, HasSubstr("144Ki of its 621Ki"));
}

TEST(KnownAnswer, WhatMemoryTheDriverGrantsIsTested) {
  const ProbeReport report = probe_with("scarce");
  EXPECT_EQ(report.outcome, passed);
  EXPECT_THAT(report.evidence, HasSubstr("288Ki of its 621Ki"));
}

TEST(KnownAnswer, TheSeedChoosesTheInputs) {
  const auto answers = [](int seed) {
    const std::string evidence = probe_with("flip churn fma.rn.f64 3", {.seed = seed}).evidence;
    return evidence.substr(0, evidence.find("(seed"));
  };
  EXPECT_EQ(answers(7), answers(7));
  EXPECT_NE(answers(7), answers(8));
}

TEST(KnownAnswer, WhatIsNotTheCardsFaultIsInconclusive) {
  const TempDir broken;
  broken.write("libcuda.so.1", "");
  const std::vector<std::pair<ProbeReport, std::string>> cases = {
      {probe_with("", {.drivers = broken.root()}), "no CUDA driver"},
      {probe_with("", {.uuid = "GPU-absent"}), "CUDA_ERROR_NO_DEVICE"},
      {probe_with("no-memory"), "cannot allocate memory: CUDA_ERROR_OUT_OF_MEMORY"},
      {probe_with("no-compiler"), "cannot compile the kernels: error (221)"},
      {probe_with("miscompile"), "in arithmetic, all SMs agree with each other"}};
  for (const auto& [report, evidence] : cases) {
    EXPECT_EQ(report.outcome, inconclusive) << evidence;
    EXPECT_THAT(report.evidence, HasSubstr(evidence));
    EXPECT_FALSE(report.speed);
  }
}

TEST(KnownAnswer, OnlyAReportIsReadAsOne) {
  for (const char* text : {"", "{}", "[]", "Killed", R"({"outcome": "fine"})"}) {
    EXPECT_FALSE(parse_probe_report(text)) << text;
  }
}

TEST(SlowCards, NoneIsSlowWithNothingToCompare) {
  SpeedJudge judge;
  judge.judge("a", "H100", pass_at(100));
  EXPECT_EQ(judge.judge("b", "T4", pass_at(1)).outcome, passed);
}

TEST(SlowCards, StaySlowAgainstTheirOwnPastUntilTheyRecover) {
  SpeedJudge judge;
  judge.judge("a", "H100", pass_at(100));
  for (int probe = 0; probe < 20; ++probe) {
    EXPECT_EQ(judge.judge("a", "H100", pass_at(74)).evidence, "it ran at 74% of its own usual speed");
  }
  EXPECT_EQ(judge.judge("a", "H100", pass_at(75)).outcome, passed);
}

TEST(SlowCards, ThatWereProbedFirstAreCaughtOnceTheyHavePeers) {
  SpeedJudge judge;
  EXPECT_EQ(judge.judge("a", "H100", pass_at(50)).outcome, passed);
  EXPECT_EQ(judge.judge("b", "H100", pass_at(100)).outcome, passed);
  EXPECT_EQ(judge.judge("a", "H100", pass_at(50)).evidence, "it ran at 50% of the speed of its peers");
}

TEST(SlowCards, OneFastCardDoesNotMakeTheOthersSlow) {
  SpeedJudge judge;
  judge.judge("a", "H100", pass_at(100));
  judge.judge("b", "H100", pass_at(200));
  EXPECT_EQ(judge.judge("c", "H100", pass_at(100)).outcome, passed);
}

}  // namespace
}  // namespace quoin
