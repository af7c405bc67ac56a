#include "gpu/probe.hpp"

#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/program.hpp"

namespace quoin {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using enum ProbeResult;

ProbeReport probe_with(const std::string& fault, const std::string& uuid = "GPU-second", int seed = 1,
                       const std::filesystem::path& drivers =
                           std::filesystem::path(quoin_binary()).replace_filename("stand-in")) {
  const ProgramResult run =
      run_program({"env", "LD_LIBRARY_PATH=" + drivers.string(), "STAND_IN_CUDA=" + fault, quoin_binary(),
                   "probe", "--gpu", uuid, "--seed", std::to_string(seed)});
  EXPECT_EQ(run.status, 0) << run.err;
  return parse_probe_report(run.out).value();
}

std::vector<ProbeResult> outcomes_on_node_with(const std::string& fault) {
  SpeedJudge judge;
  std::vector<ProbeResult> outcomes;
  for (const char* uuid : {"GPU-first", "GPU-second", "GPU-third"}) {
    outcomes.push_back(judge.judge(uuid, "A100", probe_with(fault, uuid)).outcome);
  }
  return outcomes;
}

ProbeReport pass_at(double speed) { return {.outcome = passed, .speed = speed}; }

TEST(KnownAnswer, ThePtxComputesWhatTheCpuExpects) {
  for (const int seed : {0, 1, 20'260'101}) {
    const ProbeReport report = probe_with("", "GPU-first", seed);
    EXPECT_EQ(report.outcome, passed);
    EXPECT_EQ(report.evidence, "no fault found on 2 of 2 SMs, or in 32Ki of memory");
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
                AllOf(HasSubstr("wrong arithmetic in 1 of 128 threads: SM 1"), HasSubstr("(seed 1)")))
        << flip;
  }
}

TEST(KnownAnswer, OneWrongBitInMemoryShows) {
  const ProbeReport report = probe_with("flip fill st.global.u64 63");
  EXPECT_EQ(report.outcome, wrong_answer);
  EXPECT_THAT(report.evidence, HasSubstr("wrong memory in 1 of 128 threads"));
}

TEST(KnownAnswer, TheSeedChoosesTheInputs) {
  const auto answers = [](int seed) {
    const std::string evidence = probe_with("flip churn fma.rn.f64 3", "GPU-first", seed).evidence;
    return evidence.substr(0, evidence.find("(seed"));
  };
  EXPECT_EQ(answers(7), answers(7));
  EXPECT_NE(answers(7), answers(8));
}

TEST(KnownAnswer, WhatIsNotTheCardsFaultIsInconclusive) {
  const TempDir broken;
  broken.write("libcuda.so.1", "");
  const std::vector<std::pair<ProbeReport, std::string>> cases = {
      {probe_with("", "GPU-first", 1, broken.root()), "no CUDA driver"},
      {probe_with("", "GPU-absent"), "CUDA_ERROR_NO_DEVICE"},
      {probe_with("no-memory"), "cannot allocate memory: CUDA_ERROR_OUT_OF_MEMORY"},
      {probe_with("no-compiler"), "cannot compile the kernels: error (221)"},
      {probe_with("miscompile"), "all SMs agree with each other"}};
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
