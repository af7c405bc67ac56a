#include "core/health/xids.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/health/breaker.hpp"
#include "core/health/cards.hpp"
#include "core/health/gates.hpp"

namespace quoin {
namespace {

constexpr Duration kQuietEndsIncident = 1min;
constexpr Duration kIncidentsForgottenAfter = 24h;
constexpr int kSuspectIncidentsToGate = 3;

struct XidRule {
  int xid = 0;
  XidAction action = XidAction::suspect;
  std::string_view meaning = "an unlisted error";
};

constexpr auto kXidRules = std::to_array<XidRule>({
    {8, XidAction::application, "the GPU stalled"},
    {11, XidAction::application, "a bad command stream"},
    {13, XidAction::application, "an engine exception"},
    {25, XidAction::application, "a bad command stream"},
    {31, XidAction::application, "a page fault"},
    {32, XidAction::application, "a bad command stream"},
    {38, XidAction::ignore, "a firmware error"},
    {43, XidAction::ignore, "a channel stopped after a fault"},
    {44, XidAction::ignore, "a fault in a context switch"},
    {45, XidAction::ignore, "clean-up after an error or a kill"},
    {46, XidAction::gate_gpu, "the GPU timed out"},
    {48, XidAction::gate_gpu, "a double-bit memory error"},
    {54, XidAction::gate_node, "auxiliary power is missing"},
    {62, XidAction::gate_gpu, "a controller halted"},
    {63, XidAction::suspect, "a memory row is to be remapped"},
    {64, XidAction::gate_gpu, "a memory row could not be remapped"},
    {68, XidAction::application, "a video decoder exception"},
    {69, XidAction::application, "a class error"},
    {74, XidAction::gate_node, "an NVLink error"},
    {79, XidAction::gate_node, "the GPU fell off the bus"},
    {92, XidAction::suspect, "many single-bit memory errors"},
    {93, XidAction::ignore, "InfoROM wear"},
    {94, XidAction::suspect, "a contained memory error"},
    {95, XidAction::gate_gpu, "an uncontained memory error"},
    {109, XidAction::application, "a context switch timed out"},
    {110, XidAction::gate_gpu, "a security fault"},
    {119, XidAction::gate_gpu, "the GPU's firmware timed out"},
    {120, XidAction::gate_gpu, "the GPU's firmware failed"},
    {121, XidAction::ignore, "a corrected chip-to-chip error"},
    {136, XidAction::gate_gpu, "a link could not be trained"},
    {137, XidAction::ignore, "a link privilege error"},
    {140, XidAction::gate_gpu, "an unrecovered memory error"},
    {143, XidAction::gate_gpu, "the GPU failed to start"},
    {154, XidAction::ignore, "the advice for another error changed"},
    {155, XidAction::gate_gpu, "a link error"},
    {158, XidAction::gate_gpu, "the GPU timed out"},
    {171, XidAction::gate_gpu, "a double-bit error in DRAM"},
    {172, XidAction::gate_gpu, "a double-bit error in SRAM"},
});

XidRule rule_for(const Rules& rules, int xid) {
  const auto* listed = std::ranges::find(kXidRules, xid, &XidRule::xid);
  XidRule rule = listed == kXidRules.end() ? XidRule{xid} : *listed;
  if (const auto own = rules.xids.find(xid); own != rules.xids.end()) rule.action = own->second;
  return rule;
}

// The job on the card, or else the last to have left it, since the report may come after the job's end.
JobId job_at_fault(State& state, const XidRaised& event) {
  for (const ClaimId id : state.ledger->book(event.node).claims) {
    const Claim& claim = state.ledger->claim(id);
    if (claim.role == Role::owner && claim.seat.devices.contains(event.device)) return claim.job;
  }
  JobId last;
  for (const Tenancy& tenancy : history_of(state, event.node).tenancies) {
    if (tenancy.devices.contains(event.device)) last = tenancy.job;
  }
  return last;
}

// Notes this Xid, and gives the time since the last of its kind.
Duration quiet_before(Time now, Time& last) {
  const Time previous = std::exchange(last, now);
  return previous == kNever ? kForever : now - previous;
}

void probe_when_free(State& state, NodeId node, CardHistory& card) {
  card.due = std::min(card.due, state.now);
  state.health.to_visit.push_back(node);
}

void gate_for_xid(State& state, const XidRaised& event, const XidRule& rule, std::string_view remark = "") {
  raise_gate(
      state,
      {.node = event.node,
       .devices = {event.device},
       .whole_node = rule.action == XidAction::gate_node,
       .cause = GateCause::xid,
       .since = state.now,
       .evidence = fmt::format("Xid {} on GPU {}: {}{}", event.xid, event.device, rule.meaning, remark)},
      event.xid);
}

void judge_application_xid(State& state, const XidRaised& event, CardHistory& card) {
  const Duration quiet = quiet_before(state.now, card.last_application_xid);
  if (quiet < kQuietEndsIncident) return;
  const JobId job = job_at_fault(state, event);
  if (std::exchange(card.last_faulting_job, job) != job && quiet < kIncidentsForgottenAfter)
    probe_when_free(state, event.node, card);
}

// Gives a remark for the gate's evidence, if this incident calls for one.
std::optional<std::string> note_suspicion(State& state, NodeId node, CardHistory& card) {
  const Duration quiet = quiet_before(state.now, card.last_suspect_xid);
  if (quiet < kQuietEndsIncident) return std::nullopt;
  card.suspect_incidents = quiet < kIncidentsForgottenAfter ? card.suspect_incidents + 1 : 1;
  probe_when_free(state, node, card);
  if (card.suspect_incidents < kSuspectIncidentsToGate) return std::nullopt;
  return fmt::format(", the last of {} incidents", card.suspect_incidents);
}

void gate_for_finding(State& state, const CheckFailed& event, DeviceSet devices,
                      std::string_view remark = "") {
  const CheckFinding& finding = event.finding;
  raise_gate(state,
             {.node = event.node,
              .devices = devices,
              .whole_node = finding.action == XidAction::gate_node || devices.empty(),
              .cause = GateCause::check,
              .since = state.now,
              .evidence = fmt::format("{}{}", finding.evidence, remark),
              .check = finding.check},
             source_of_check(finding.check));
}

}  // namespace

XidAction action_for_xid(const Rules& rules, int xid) { return rule_for(rules, xid).action; }

void judge_xid(State& state, const XidRaised& event) {
  CardHistory* card = state.settings().health ? find_card(state, event.node, event.device) : nullptr;
  if (card == nullptr) return;
  const XidRule rule = rule_for(state.rules, event.xid);
  switch (rule.action) {
    case XidAction::ignore:
      return;
    case XidAction::application:
      return judge_application_xid(state, event, *card);
    case XidAction::suspect:
      if (const auto remark = note_suspicion(state, event.node, *card))
        gate_for_xid(state, event, rule, *remark);
      return;
    case XidAction::gate_gpu:
    case XidAction::gate_node:
      return gate_for_xid(state, event, rule);
  }
}

void judge_finding(State& state, const CheckFailed& event) {
  if (!state.settings().health || event.node.value() >= state.inventory.nodes().size()) return;
  const Inventory::Node& node = state.inventory.node(event.node);
  const CheckFinding& finding = event.finding;
  const DeviceSet all = DeviceSet::first(node.spec.gpus);
  if (!node.present || !(finding.devices - all).empty()) return;
  if (finding.action == XidAction::gate_gpu || finding.action == XidAction::gate_node)
    return gate_for_finding(state, event, finding.devices);
  if (finding.action != XidAction::suspect) return;
  for (const int device : finding.devices.empty() ? all : finding.devices) {
    if (const auto remark = note_suspicion(state, event.node, history_of(state, event.node).cards[device]))
      gate_for_finding(state, event, {device}, *remark);
  }
}

}  // namespace quoin
