#include <algorithm>

#include "codec/codec.hpp"
#include "gpu/probe.hpp"

namespace quoin::inline gpu {
namespace {

constexpr std::size_t kSpeedsRemembered = 9;

// The lower of two middles, so that one fast outlier convicts nobody.
double median_speed(std::vector<double> speeds) {
  if (speeds.empty()) return 0;
  std::ranges::sort(speeds);
  return speeds[(speeds.size() - 1) / 2];
}

}  // namespace

static void map_fields(Fields& field, ProbeReport& report) {
  field.one_of("outcome", report.outcome, {"passed", "slow", "wrong-answer", "inconclusive"});
  QUOIN_FIELDS(field, report, evidence, speed);
}

std::string probe_report_json(const ProbeReport& report) { return to_json(report); }

Result<ProbeReport> parse_probe_report(std::string_view json) {
  try {
    const json::value value = parse_json(json);
    if (!json_kind::object(value).contains("outcome")) return failure("the probe's report has no outcome");
    return decode<ProbeReport>(value);
  } catch (const InputError& error) {
    return failure("the probe's report cannot be read: {}", error.what());
  }
}

ProbeReport SpeedJudge::judge(const std::string& uuid, const std::string& product, ProbeReport report) {
  if (report.outcome != ProbeResult::passed || !report.speed) return report;
  Record& card = cards_[uuid];
  card.product = product;
  card.latest = *report.speed;

  std::vector<double> peers;
  for (const auto& [other_uuid, other] : cards_) {
    if (other_uuid != uuid && other.product == product) peers.push_back(other.latest);
  }
  const double of_peers = median_speed(peers);
  const double own = median_speed(card.passes);
  const double usual = std::max(of_peers, own);
  if (card.latest < kSlowBelow * usual) {
    report.outcome = ProbeResult::slow;
    report.evidence = fmt::format("it ran at {:.0f}% of {}", 100 * card.latest / usual,
                                  own >= of_peers ? "its own usual speed" : "the speed of its peers");
    return report;
  }
  card.passes.push_back(card.latest);
  if (card.passes.size() > kSpeedsRemembered) card.passes.erase(card.passes.begin());
  return report;
}

}  // namespace quoin::inline gpu
