#include "gpu/dcgm_diag.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "support/files.hpp"

namespace quoin {
namespace {

using testing::HasSubstr;

DiagReport captured(const std::string& folder, const std::string& name) {
  return parse_dcgm_diag(contents_of(folder + "/" + name + ".json")).value();
}

std::ptrdiff_t count_of(const DiagReport& report, DiagVerdict verdict) {
  return std::ranges::count(report.findings, verdict, &DiagFinding::verdict);
}

// Made by hand, in the shapes that DCGM's source gives.
std::string diag_with(const std::string& category, const std::string& test, const std::string& result) {
  return R"({"DCGM GPU Diagnostic": {"test_categories": [null, {"category": ")" + category +
         R"(", "tests": [{"name": ")" + test + R"(", "results": [)" + result + "]}]}]}}";
}

DiagFinding finding_of(const std::string& category, const std::string& test, const std::string& result) {
  return parse_dcgm_diag(diag_with(category, test, result)).value().gravest().value();
}

DiagVerdict verdict_on(const char* status, int error, int severity) {
  return finding_of(
             "Hardware", "memory",
             fmt::format(R"({{"status": "{}", "warnings": [{{"error_id": {}, "error_severity": {}}}]}})",
                         status, error, severity))
      .verdict;
}

TEST(DcgmCaptures, PersistenceModeIsNoFaultAndIsCountedOnce) {
  REQUIRE_OUTSIDE_DATA(folder, "gpu-captures/dcgm-diag");
  for (const std::string name : {"level1", "level2-plugins-gated", "level2-plugins-allowed"}) {
    const DiagReport report = captured(folder, "v4-gb10-" + name);
    EXPECT_EQ(report.gravest(0)->verdict, DiagVerdict::configuration) << name;
    EXPECT_EQ(report.gravest(0)->error, 29) << name;
    EXPECT_EQ(count_of(report, DiagVerdict::configuration), 1) << name;
    EXPECT_EQ(report.tested_hardware(0), name.ends_with("allowed")) << name;
  }
  EXPECT_EQ(count_of(captured(folder, "v4-gb10-level2-plugins-gated"), DiagVerdict::untested), 2);
  EXPECT_EQ(count_of(captured(folder, "v4-gb10-level2-plugins-allowed"), DiagVerdict::passed), 2);
}

TEST(DcgmCaptures, ThreeOfFourCardsAreTooSlow) {
  REQUIRE_OUTSIDE_DATA(folder, "gpu-captures/dcgm-diag");
  const DiagReport report = captured(folder, "v3-nvvs-multi-gpu-fail");
  for (const int gpu : {0, 2, 3}) {
    EXPECT_EQ(report.gravest(gpu)->verdict, DiagVerdict::retest);
    EXPECT_THAT(describe(*report.gravest(gpu)), HasSubstr("test sm stress, error 50: Max stress level"));
  }
  EXPECT_EQ(report.gravest(1)->verdict, DiagVerdict::passed);
  const auto memory = std::ranges::find(report.findings, "memory", &DiagFinding::test);
  EXPECT_EQ(memory->gpu, 0);
  EXPECT_EQ(memory->verdict, DiagVerdict::untested);
}

TEST(DcgmCaptures, VersionTwoNamesNoCardAndNoError) {
  REQUIRE_OUTSIDE_DATA(folder, "gpu-captures/dcgm-diag");
  const DiagReport pass = captured(folder, "v2-level1-pass");
  EXPECT_EQ(count_of(pass, DiagVerdict::passed), 9);
  EXPECT_TRUE(
      std::ranges::none_of(pass.findings, [](const DiagFinding& one) { return one.gpu.has_value(); }));
  const DiagReport fail = captured(folder, "v2-level1-fail");
  EXPECT_EQ(fail.gravest(0)->verdict, DiagVerdict::configuration);
  EXPECT_EQ(count_of(fail, DiagVerdict::configuration), 2);
}

TEST(DcgmDiag, JudgesByErrorAndThenBySeverity) {
  EXPECT_EQ(verdict_on("Fail", 58, 1), DiagVerdict::isolate);
  EXPECT_EQ(verdict_on("Fail", 80, 6), DiagVerdict::isolate);
  EXPECT_EQ(verdict_on("Fail", 85, 6), DiagVerdict::reset);
  EXPECT_EQ(verdict_on("Fail", 9, 3), DiagVerdict::configuration);  // A corrupt InfoROM.
  EXPECT_EQ(verdict_on("Fail", 25, 6), DiagVerdict::configuration);
  EXPECT_EQ(verdict_on("Fail", 999, 2), DiagVerdict::isolate);
  EXPECT_EQ(verdict_on("Fail", 999, 6), DiagVerdict::reset);
  EXPECT_EQ(verdict_on("Fail", 999, 5), DiagVerdict::configuration);
  EXPECT_EQ(verdict_on("Fail", 999, 4), DiagVerdict::retest);
  EXPECT_EQ(verdict_on("Warn", 58, 2), DiagVerdict::retest);
  EXPECT_EQ(verdict_on("Skip", 55, 2), DiagVerdict::untested);
  EXPECT_EQ(verdict_on("Not Run", 58, 2), DiagVerdict::untested);
}

TEST(DcgmDiag, ReadsEveryVersionsWayOfNamingACardAndAnError) {
  const DiagFinding bad_memory = {"gpu memory", 3, DiagVerdict::isolate, 58, "bad", true};
  for (const char* result :
       {R"({"gpu_ids": "3", "status": "Fail", "warnings": "bad", "error_id": 58})",
        R"({"gpu_id": "3", "status": "FAIL", "warnings": [null, {"warning": "bad", "error_id": 58}]})",
        R"({"gpu_id": 3, "status": "Fail", "warnings": [{"warnings": "bad", "error_id": 58}]})",
        R"({"entity_group": "CPU", "entity_id": 0, "status": "Fail", "warnings": [{"error_id": 58}]},
           {"entity_group": "GPU", "entity_id": 3, "status": "Fail",
            "warnings": [{"error_id": 29}, {"warning": "bad", "error_id": 58}]})"}) {
    EXPECT_EQ(finding_of("Hardware", "GPU_Memory", result), bad_memory) << result;
  }
}

TEST(DcgmDiag, GoesByTheTestsNameWhereThereIsNoError) {
  const std::string fail = R"({"status": "Fail", "warnings": "no"})";
  EXPECT_EQ(finding_of("Deployment", "Persistence Mode", fail).verdict, DiagVerdict::configuration);
  EXPECT_EQ(finding_of("Deployment", "Page Retirement/Row Remap", fail).verdict, DiagVerdict::reset);
  EXPECT_EQ(finding_of("Hardware", "GPU Memory", fail).verdict, DiagVerdict::retest);
}

TEST(DcgmDiag, ReadsEveryIterationAndPassesOverNotices) {
  const std::string text =
      fmt::format(R"(A notice. {{"iterations": [{}, {}], "Overall Result": "Fail"}} Done.)",
                  diag_with("Hardware", "memory", R"({"gpu_id": 0, "status": "Pass"})"),
                  diag_with("Hardware", "memory", R"({"gpu_id": 0, "status": "Fail"})"));
  const DiagReport report = parse_dcgm_diag(text).value();
  EXPECT_EQ(report.gravest(0)->verdict, DiagVerdict::retest);
  EXPECT_FALSE(report.gravest(1));
}

TEST(DcgmDiag, SaysWhyThereIsNoResult) {
  EXPECT_EQ(parse_dcgm_diag(R"({"DCGM Diagnostic": {"runtime_error": "already running"}})").error(),
            "dcgmi diag did not run: already running");
  EXPECT_THAT(parse_dcgm_diag("Error: no host engine\n").error(), HasSubstr("no host engine"));
  EXPECT_THAT(parse_dcgm_diag(R"({"a": {})").error(), HasSubstr("cannot be read"));
  EXPECT_THAT(parse_dcgm_diag(R"({"test_categories": [3, {"tests": "x"}]})").error(), HasSubstr("no result"));
}

}  // namespace
}  // namespace quoin
