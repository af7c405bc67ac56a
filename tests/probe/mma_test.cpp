#include <fmt/format.h>
#include <gmock/gmock.h>

#include "probe/stand_in_probe.hpp"

namespace quoin {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

// The probe places elements by the PTX manual's formulas, and the stand-in by CUTLASS's tables.
TEST(TensorCores, EachGenerationPassesWithTheTypesThatItHas) {
  const std::map<std::string, std::string> loads = {{"61", R"(16s of arithmetic \(it is too old for mma\))"},
                                                    {"70", R"(arithmetic and 16s of mma \(FP16\))"},
                                                    {"75", R"(16s of mma \(INT8, FP16\))"},
                                                    {"80", R"(16s of mma \(INT8, FP16, BF16, TF32\))"},
                                                    {"120", R"(16s of mma \(INT8, FP16, BF16, TF32\))"}};
  for (const auto& [card, load] : loads) {
    const ProbeReport report = probe_with("", {.card = card});
    EXPECT_EQ(report.outcome, ProbeResult::passed) << card << ": " << report.evidence;
    EXPECT_THAT(report.evidence, ContainsRegex(load));
  }
}

TEST(TensorCores, OneWrongBitShowsAndNamesItsTypeAndSm) {
  const std::vector<std::array<std::string, 3>> forms = {
      {"70", "f16", "FP16"}, {"75", "s8", "INT8"},   {"75", "f16", "FP16"}, {"80", "s8", "INT8"},
      {"80", "f16", "FP16"}, {"80", "bf16", "BF16"}, {"80", "tf32", "TF32"}};
  for (const auto& [card, type, name] : forms) {
    for (const int bit : {0, 23, 31}) {
      const ProbeReport report = probe_with(fmt::format("flip mma_{} mma {}", type, bit), {.card = card});
      EXPECT_EQ(report.outcome, ProbeResult::wrong_answer) << card << " " << type << " " << bit;
      EXPECT_THAT(report.evidence, HasSubstr("wrong " + name + " mma in 1 of 192 threads: SM 1"));
    }
  }
}

TEST(TensorCores, ThatAllContradictTheManualConvictNoCard) {
  const ProbeReport report = probe_with("other-mma");
  EXPECT_EQ(report.outcome, ProbeResult::inconclusive);
  EXPECT_THAT(report.evidence, AllOf(HasSubstr("BF16 mma"), HasSubstr("all SMs agree with each other")));
}

TEST(TensorCores, ThatAllContradictTheManualHideNoFault) {
  EXPECT_THAT(probe_with("other-mma flip mma_bf16 mma 5").evidence, HasSubstr("wrong BF16 mma"));
  EXPECT_THAT(probe_with("other-mma stuck 50").evidence, HasSubstr("wrong memory"));
}

}  // namespace
}  // namespace quoin
