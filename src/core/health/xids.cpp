#include "core/health/xids.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/context/cost_model.hpp"
#include "core/health/breaker.hpp"

namespace quoin::core::inline health {
namespace {

constexpr Duration kQuietEndsIncident = 1min;
constexpr Duration kIncidentsForgottenAfter = 24h;

struct XidRange {
  constexpr XidRange(int only) : first(only), last(only) {}
  constexpr XidRange(int from, int to) : first(from), last(to) {}

  int first;
  int last;
};

struct XidRule {
  XidRange xids;
  XidAction action = XidAction::suspect;
  std::string_view meaning = "an unlisted error";
};

// After NVIDIA's Xid catalog. Most of 144 to 150 are harmless, but their number alone does not tell.
constexpr auto kXidRules = std::to_array<XidRule>({
    {8, XidAction::application, "the GPU stalled"},
    {11, XidAction::application, "a bad command stream"},
    {13, XidAction::application, "an engine exception"},
    {25, XidAction::application, "a bad command stream"},
    {31, XidAction::application, "a page fault"},
    {32, XidAction::application, "a bad command stream"},
    {{37, 38}, XidAction::ignore, "a firmware error"},
    {{39, 41}, XidAction::application, "a copy engine error"},
    {43, XidAction::ignore, "a channel stopped after a fault"},
    {44, XidAction::ignore, "a fault in a context switch"},
    {45, XidAction::ignore, "clean-up after an error or a kill"},
    {46, XidAction::gate_gpu, "the GPU timed out"},
    {48, XidAction::gate_gpu, "a double-bit memory error"},
    {54, XidAction::gate_node, "auxiliary power is missing"},
    {60, XidAction::application, "a video processor exception"},
    {62, XidAction::gate_gpu, "a controller halted"},
    {63, XidAction::suspect, "a memory row is to be remapped"},
    {64, XidAction::gate_gpu, "a memory row could not be remapped"},
    {{66, 67}, XidAction::ignore, "an illegal access by the driver"},
    {68, XidAction::application, "a video decoder exception"},
    {69, XidAction::application, "a class error"},
    {{70, 72}, XidAction::application, "a copy engine error"},
    {74, XidAction::gate_node, "an NVLink error"},
    {{75, 77}, XidAction::application, "a copy engine error"},
    {79, XidAction::gate_node, "the GPU fell off the bus"},
    {80, XidAction::application, "corrupted data was sent to the GPU"},
    {82, XidAction::application, "a JPEG engine error"},
    {{83, 84}, XidAction::application, "a video decoder exception"},
    {85, XidAction::application, "a copy engine error"},
    {86, XidAction::application, "an optical flow engine error"},
    {{88, 89}, XidAction::application, "a video decoder exception"},
    {92, XidAction::suspect, "many single-bit memory errors"},
    {93, XidAction::ignore, "InfoROM wear"},
    {94, XidAction::suspect, "a contained memory error"},
    {95, XidAction::gate_gpu, "an uncontained memory error"},
    {{96, 98}, XidAction::application, "a video decoder exception"},
    {{99, 105}, XidAction::application, "a JPEG engine error"},
    {{106, 107}, XidAction::ignore, "a test message"},
    {109, XidAction::application, "a context switch timed out"},
    {110, XidAction::gate_gpu, "a security fault"},
    {119, XidAction::gate_gpu, "the GPU's firmware timed out"},
    {120, XidAction::gate_gpu, "the GPU's firmware failed"},
    {121, XidAction::ignore, "a corrected chip-to-chip error"},
    {{126, 135}, XidAction::application, "a copy engine error"},
    {136, XidAction::gate_gpu, "a link could not be trained"},
    {137, XidAction::ignore, "a link privilege error"},
    {139, XidAction::application, "an optical flow engine error"},
    {140, XidAction::gate_gpu, "an unrecovered memory error"},
    {141, XidAction::ignore, "a fast path error"},
    {143, XidAction::gate_gpu, "the GPU failed to start"},
    {{144, 150}, XidAction::suspect, "an NVLink event"},
    {{152, 153}, XidAction::ignore, "a deep learning accelerator error"},
    {154, XidAction::ignore, "the advice for another error changed"},
    {155, XidAction::gate_gpu, "a link error"},
    {156, XidAction::gate_gpu, "a part of the GPU is to be retired"},
    {157, XidAction::ignore, "a part of the GPU could not be retired"},
    {158, XidAction::gate_gpu, "the GPU timed out"},
    {{160, 161}, XidAction::ignore, "a memory channel is to be retired, or could not be"},
    {171, XidAction::gate_gpu, "a double-bit error in DRAM"},
    {172, XidAction::gate_gpu, "a double-bit error in SRAM"},
});

XidRule rule_for(const Rules& rules, int xid) {
  const auto* listed = std::ranges::find_if(
      kXidRules, [&](const XidRule& row) { return row.xids.first <= xid && xid <= row.xids.last; });
  XidRule rule = listed == kXidRules.end() ? XidRule{xid} : *listed;
  if (const auto own = rules.xids.find(xid); own != rules.xids.end()) rule.action = own->second;
  return rule;
}

// Notes this Xid, and gives the time since the last of its kind.
Duration quiet_before(Time now, Time& last) {
  const Time previous = std::exchange(last, now);
  return previous == kNever ? kForever : now - previous;
}

}  // namespace

XidAction FaultReports::action_for(int xid) const { return rule_for(context_.rules, xid).action; }

// The job on the card, or else the last to have left it, since the report may come after the job's end.
JobId FaultReports::job_at_fault(const XidRaised& event) {
  for (const ClaimId id : capacity_.ledger().book(event.node).claims) {
    const Claim& claim = capacity_.ledger().claim(id);
    if (claim.role == Role::owner && claim.seat.devices.contains(event.device)) return claim.job;
  }
  JobId last;
  for (const PastPod& past : cards_.history_of(event.node).past_pods) {
    if (past.devices.contains(event.device)) last = past.job;
  }
  return last;
}

void FaultReports::probe_when_free(NodeId node, CardHistory& card) {
  card.due = std::min(card.due, context_.now);
  cards_.look_at(node);
}

// If this incident calls for a gate, returns a remark for its evidence.
std::optional<std::string> FaultReports::note_suspicion(NodeId node, CardHistory& card) {
  const Duration quiet = quiet_before(context_.now, card.last_suspect_xid);
  if (quiet < kQuietEndsIncident) return std::nullopt;
  card.suspect_incidents = quiet < kIncidentsForgottenAfter ? card.suspect_incidents + 1 : 1;
  probe_when_free(node, card);
  if (card.suspect_incidents < cost::kSuspectIncidentsToGate) return std::nullopt;
  return fmt::format(", the last of {} incidents", card.suspect_incidents);
}

void FaultReports::apply(const XidRaised& event) {
  const auto [node, device, xid] = event;
  CardHistory* card = context_.settings().health ? cards_.find(node, device) : nullptr;
  const XidRule rule = rule_for(context_.rules, xid);
  if (card == nullptr || rule.action == XidAction::ignore) return;
  if (rule.action == XidAction::application) {
    // The same error under two different jobs points to the card.
    const Duration quiet = quiet_before(context_.now, card->last_application_xid);
    if (quiet < kQuietEndsIncident) return;
    const JobId job = job_at_fault(event);
    if (std::exchange(card->last_faulting_job, job) != job && quiet < kIncidentsForgottenAfter)
      probe_when_free(node, *card);
    return;
  }
  const std::optional<std::string> remark =
      rule.action == XidAction::suspect ? note_suspicion(node, *card) : "";
  if (!remark) return;
  const std::string evidence = fmt::format("Xid {} on GPU {}: {}{}", xid, device, rule.meaning, *remark);
  gates_.raise({node, {device}, rule.action == XidAction::gate_node, GateCause::xid, context_.now, evidence},
               xid);
}

void FaultReports::apply(const CheckFailed& event) {
  if (!context_.settings().health || event.node.value() >= capacity_.inventory().nodes().size()) return;
  const Inventory::Node& node = capacity_.inventory().node(event.node);
  const CheckFinding& finding = event.finding;
  const DeviceSet all = DeviceSet::first(node.spec.gpus);
  if (!node.present || !(finding.devices - all).empty()) return;
  const auto gate = [&](DeviceSet devices, const std::string& remark) {
    const bool whole_node = finding.action == XidAction::gate_node || devices.empty();
    gates_.raise({event.node, devices, whole_node, GateCause::check, context_.now, finding.evidence + remark,
                  finding.check},
                 source_of_check(finding.check));
  };
  if (finding.action == XidAction::gate_gpu || finding.action == XidAction::gate_node)
    return gate(finding.devices, "");
  if (finding.action != XidAction::suspect) return;
  for (const int device : finding.devices.empty() ? all : finding.devices) {
    if (const auto remark = note_suspicion(event.node, cards_.history_of(event.node).cards[device]))
      gate({device}, *remark);
  }
}

}  // namespace quoin::core::inline health
