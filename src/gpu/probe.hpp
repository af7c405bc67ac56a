#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "model/health.hpp"

// The known-answer probe. A sick card can hang or crash whoever calls its driver, so callers run
//
//   quoin probe --gpu UUID [--seed N]
//
// as a child with a deadline. It exits 0 and prints one line, whatever it found:
//
//   {"outcome": "passed" | "wrong-answer" | "inconclusive", "evidence": "...", "speed": 123.4 | null}
//
// A child that prints anything else, dies or is late is inconclusive. Without --seed, the seed is random.
namespace quoin::inline gpu {

constexpr std::string_view kProbeCommand = "probe";

struct ProbeReport {
  ProbeResult outcome = ProbeResult::inconclusive;  // Only a SpeedJudge says `slow`.
  std::string evidence;
  std::optional<double> speed;  // Billions of steps a second, by the card's clock. Only with a pass.
};

std::string probe_report_json(const ProbeReport& report);
Result<ProbeReport> parse_probe_report(std::string_view json);

// Probes in this process, which must not have used CUDA before.
ProbeReport probe_gpu(const std::string& uuid, std::uint64_t seed);

// Remembers the speeds of one node's cards, to tell which is slow.
class SpeedJudge {
 public:
  static constexpr double kSlowBelow = 0.75;

  // Notes the report's speed, and turns a pass into `slow` if that is under kSlowBelow of the card's own
  // usual speed, or of the median of the other cards of its product. With neither, no card is slow.
  ProbeReport judge(const std::string& uuid, const std::string& product, ProbeReport report);

 private:
  struct Record {
    std::string product;
    double latest = 0;
    std::vector<double> passes;  // The last few that were not slow.
  };

  std::map<std::string, Record> cards_;
};

}  // namespace quoin::inline gpu
