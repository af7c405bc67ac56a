#include "agent/health/prober.hpp"

#include <algorithm>

#include "exec/helper_program.hpp"

namespace quoin::agent::inline health {
namespace {

// Together they are under the 2 minutes after which the engine gives a probe up.
constexpr Duration kKnownAnswerTimeout = 40s;
constexpr Duration kRoundTimeout = 110s;

XidAction action_for_verdict(DiagVerdict verdict) {
  if (verdict == DiagVerdict::retest) return XidAction::suspect;
  return verdict > DiagVerdict::retest ? XidAction::gate_gpu : XidAction::ignore;
}

}  // namespace

void Prober::obey(const std::vector<ProbeOrder>& orders) {
  const std::set<ProbeOrder> earlier = std::exchange(ordered_, {orders.begin(), orders.end()});
  std::erase_if(rounds_, [&](const auto& entry) {
    const Round& round = entry.first;
    if (std::ranges::all_of(round, [&](const ProbeOrder& one) { return ordered_.contains(one); }))
      return false;
    for (const ProbeOrder& order : round) answer(order, {.evidence = "it was called off"});
    return true;
  });
  Round fresh;
  std::ranges::set_difference(ordered_, earlier, std::back_inserter(fresh));
  start(fresh);
}

void Prober::start(const Round& orders) {
  Round round;
  std::vector<Card> cards;
  for (const ProbeOrder& order : orders) {
    const LocalNode* node = machine_.find(order.node);
    if (node == nullptr || order.device < 0 || order.device >= std::ssize(node->gpus)) continue;
    const Gpu& gpu = node->gpus[order.device];
    if (!gpu.skipped.empty() || outputs_.is_in_use(gpu)) {
      answer(order, {.evidence = gpu.skipped.empty() ? "another process uses it" : gpu.skipped});
    } else if (machine_.emulated) {
      answer(order, {.outcome = ProbeResult::passed});
    } else {
      round.push_back(order);
      cards.push_back({.order = order, .gpu = gpu});
    }
  }
  if (round.empty()) return;
  rounds_.try_emplace(
      round, loop_,
      [cards, level = machine_.health.dcgm_diag_level](const std::stop_token& stop) {
        return probe(cards, level, stop);
      },
      [this, round](Outcome outcome) {
        rounds_.erase(round);
        judge(std::move(outcome));
      });
}

Prober::Outcome Prober::probe(std::vector<Card> cards, std::optional<int> diag_level,
                              const std::stop_token& stop) {
  const auto deadline = std::chrono::steady_clock::now() + kRoundTimeout;
  std::vector<std::jthread> children;
  std::string devices;
  for (Card& card : cards) {
    children.emplace_back([&] { card.report = probe_in_child(card.gpu.uuid, kKnownAnswerTimeout, stop); });
    devices += fmt::format("{}{}", devices.empty() ? "" : ",", card.order.device);
  }
  children.clear();
  if (!diag_level || stop.stop_requested()) return {.cards = std::move(cards)};
  const auto time_left = std::chrono::floor<Duration>(deadline - std::chrono::steady_clock::now());
  const HelperProgram dcgmi{
      .command = {"dcgmi", "diag", "-r", std::to_string(*diag_level), "-i", devices, "-j"}};
  return {.cards = std::move(cards),
          .diagnosis = run_helper(dcgmi, time_left, stop).and_then([](const HelperOutput& output) {
            return parse_dcgm_diag(output.text);
          })};
}

void Prober::judge(Outcome outcome) {
  // The fastest first, so that a slow card has peers even in the first round.
  std::ranges::sort(outcome.cards, std::greater(), [](const Card& card) { return card.report.speed; });
  for (const Card& card : outcome.cards) {
    if (outcome.diagnosis) judge_diagnosis(card.order, *outcome.diagnosis);
    answer(card.order, speeds_.judge(card.gpu.uuid, card.gpu.model, card.report));
  }
}

void Prober::judge_diagnosis(const ProbeOrder& order, const Result<DiagReport>& diagnosis) const {
  CheckFinding finding{.check = "dcgmi", .devices = {order.device}, .action = XidAction::ignore};
  if (diagnosis) {
    const std::optional<DiagFinding> gravest = diagnosis->gravest(order.device);
    if (!gravest || gravest->verdict <= DiagVerdict::passed) return;
    finding.action = action_for_verdict(gravest->verdict);
    finding.evidence = fmt::format("GPU {}: {}", order.device, describe(*gravest));
  } else {
    finding.evidence = fmt::format("GPU {} was not tested by dcgmi: {}", order.device, diagnosis.error());
  }
  outputs_.post({.node = order.node, .kind = HealthNote::Kind::check_failed, .finding = std::move(finding)});
}

void Prober::answer(const ProbeOrder& order, const ProbeReport& report) const {
  outputs_.post({.node = order.node,
                 .kind = HealthNote::Kind::probe_ended,
                 .device = order.device,
                 .finding = {.evidence = report.evidence},
                 .asked = order.asked,
                 .result = report.outcome});
}

ProbeReport probe_in_child(const std::string& uuid, Duration timeout, const std::stop_token& stop) {
  const Result<ProbeReport> report =
      run_helper({.command = {"/proc/self/exe", std::string(kProbeCommand), "--gpu", uuid}}, timeout, stop)
          .map_error([](const std::string& error) { return "the probe " + error; })
          .and_then([](const HelperOutput& output) { return parse_probe_report(output.text); });
  return report ? *report : ProbeReport{.evidence = report.error()};
}

}  // namespace quoin::agent::inline health
