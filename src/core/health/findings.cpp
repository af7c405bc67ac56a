// What follows from the result of a probe.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/context/cost_model.hpp"
#include "core/health/probes.hpp"

namespace quoin::core::inline health {
namespace {

constexpr int kRechecksPerPeriod = 8;

}  // namespace

// Gates the node, and tells each job that has used the card since it could last be trusted.
void Probes::convict(const ProbeEnded& event, const CardHistory& card) {
  const std::string evidence = fmt::format("GPU {} gave a probe a wrong answer", event.device);
  gates_.raise({event.node, {event.device}, true, GateCause::wrong_answers, context_.now, evidence},
               RecentGate::kByProbe);

  const Time trusted_until = card.passes.front();
  std::map<JobId, Time> first_uses;
  for (const PastPod& past : cards_.history_of(event.node).past_pods) {
    if (past.devices.contains(event.device) && past.until > trusted_until)
      first_uses.try_emplace(past.job, past.from);
  }
  // The answer may have come so late that the card is in use again.
  for (const ClaimId id : capacity_.ledger().book(event.node).claims) {
    const Claim& claim = capacity_.ledger().claim(id);
    if (claim.runs() && claim.seat.devices.contains(event.device))
      first_uses.try_emplace(claim.job, jobs_.at(claim.job).job.attempt->began);
  }
  const std::string& node = capacity_.inventory().node(event.node).spec.name;
  for (const auto& [job, since] : first_uses)
    decisions_.emplace_back(
        Doubt{job, std::max(since, trusted_until), fmt::format("on {}, {}", node, evidence)});
}

void Probes::apply(const ProbeEnded& event) {
  const auto [node, device, result] = event;
  CardHistory* card = cards_.are_probed() ? cards_.find(node, device) : nullptr;
  if (card == nullptr) return;
  // A wrong answer counts however late it comes.
  if (result == ProbeResult::wrong_answer) convict(event, *card);
  if (std::exchange(card->probe_deadline, kNever) == kNever) return;

  const Time now = context_.now;
  ++card->probes_since_use;
  card->due = now + std::max<Duration>(context_.settings().probe_every / kRechecksPerPeriod, 1min);
  if (result == ProbeResult::slow) {
    card->passes_in_a_row = 0;
    if (++card->slow_in_a_row < cost::kSlowProbesToGate) {
      card->due = now;
    } else {
      const std::string evidence =
          fmt::format("GPU {} was slow in {} probes in a row", device, card->slow_in_a_row);
      gates_.raise({node, {device}, false, GateCause::slow, now, evidence}, RecentGate::kByProbe);
    }
  } else if (result == ProbeResult::passed) {
    std::shift_left(card->passes.begin(), card->passes.end(), 1);
    card->passes.back() = now;
    card->slow_in_a_row = 0;
    if (++card->passes_in_a_row >= cost::kPassesToReturn) gates_.lift_slow(node, device);
    if (!cards_.taken_on(node).gated.contains(device))
      card->due = cards_.next_routine_probe(cards_.history_of(node));
  }
  cards_.book_probes(node);
  cards_.look_at(node);
}

}  // namespace quoin::core::inline health
