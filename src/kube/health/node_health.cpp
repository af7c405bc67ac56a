#include "kube/health/node_health.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kube/health/gate_taints.hpp"
#include "kube/health/node_faults.hpp"

namespace quoin::kube::inline health {
namespace {

// A gate that a breaker refused, or a taint that could not be written, is tried again.
constexpr Duration kReconcileEvery = 30s;

bool lifts_by_itself(const Gate& gate) { return gate.check.starts_with(kConditionCheckPrefix); }

// A gate that only a repair lifts goes first, since nothing else would bring it back after a restart.
std::optional<std::string> taint_value_for(const std::vector<Gate>& gates) {
  if (gates.empty()) return std::nullopt;
  const auto lasting = std::ranges::find_if_not(gates, lifts_by_itself);
  if (lasting == gates.end()) return gates.front().check;
  return lasting->cause == GateCause::check ? lasting->check : "xid";
}

struct NodeHealthController {
  struct NodeRecord {
    NodeId id;
    bool cordoned = false;
    std::map<std::string, std::string> conditions;  // The faulty ones.
    std::vector<Gate> gates;
  };

  void update(const std::string& name) {
    const KubeNode* node = cache.node(name);
    const std::optional<NodeId> id = scheduler.node_id(name);
    if (node == nullptr || !node->managed || !id) return forget(name);
    NodeRecord& record = records[name];
    record.id = *id;
    const auto change = options.taint ? taints.see(*node) : GateTaints::Change::none;
    const bool uncordoned = std::exchange(record.cordoned, node->cordoned) && !node->cordoned;
    if (change == GateTaints::Change::found) restore(record, *gate_taint_of(*node));
    if ((change == GateTaints::Change::removed || uncordoned) && !record.gates.empty()) {
      options.log(fmt::format("{} is taken as repaired, since {}", name,
                              uncordoned ? "it was uncordoned" : "its taint was removed"));
      record.gates.clear();
      scheduler.tell(NodeRepaired{*id});
    }
    auto conditions = faulty_conditions_of(*node);
    // A node without GPUs is left to Kubernetes, unless losing them is the trouble.
    if (node->spec.gpus == 0 && record.conditions.empty()) conditions.clear();
    std::swap(conditions, record.conditions);
    for (const auto& [check, evidence] : conditions) {
      if (!record.conditions.contains(check)) scheduler.tell(CheckCleared{*id, check});
    }
    reconcile(name, record);
  }

  // A node that comes back under the name is another machine.
  void forget(const std::string& name) {
    const auto record = records.extract(name);
    taints.forget(name);
    if (record && !record.mapped().gates.empty()) scheduler.tell(NodeRepaired{record.mapped().id});
  }

  void restore(NodeRecord& record, const std::string& check) {
    const Gate gate{.node = record.id,
                    .whole_node = true,
                    .cause = GateCause::check,
                    .since = scheduler.now(),
                    .evidence = fmt::format("it has the taint {}={}", kGateTaintKey, check),
                    .check = check};
    if (lifts_by_itself(gate)) record.conditions[check] = gate.evidence;
    record.gates.push_back(gate);
    scheduler.tell(GateRestored{gate});
  }

  // The device plugin picks the GPU, so only a whole node can be avoided.
  void gate_node(NodeId id, const std::string& check, const std::string& evidence) {
    scheduler.tell(CheckFailed{id, {.check = check, .action = XidAction::gate_node, .evidence = evidence}});
  }

  void reconcile(const std::string& name, const NodeRecord& record) {
    const std::vector<Gate> gates = record.gates;  // Telling may change them.
    for (const auto& [check, evidence] : record.conditions) {
      if (std::ranges::count(gates, check, &Gate::check) == 0) gate_node(record.id, check, evidence);
    }
    const auto of_one_card = std::ranges::find(gates, false, &Gate::whole_node);
    if (of_one_card != gates.end() && std::ranges::count(gates, "xid", &Gate::check) == 0)
      gate_node(record.id, "xid", of_one_card->evidence);
    if (options.taint) taints.want(name, taint_value_for(record.gates));
  }

  void reconcile_all_after(Duration delay) {
    timer = loop.after(delay, [this] {
      reconcile_all_after(kReconcileEvery);
      for (const auto& [name, record] : records) reconcile(name, record);
    });
  }

  void hear(const Decision& decision) {
    const auto* regate = std::get_if<Regate>(&decision);
    const auto record = regate == nullptr ? records.end() : records.find(scheduler.node_name(regate->node));
    if (record == records.end()) return;
    record->second.gates = regate->gates;
    options.log(regate->gates.empty()
                    ? fmt::format("{} is no longer gated", record->first)
                    : fmt::format("{} is gated: {}", record->first, regate->gates.back().evidence));
    reconcile_all_after(0s);
  }

  void hear(const GpuFeed::NodeXid& raised) {
    const auto record = records.find(raised.node);
    if (record == records.end()) return;
    const XidAction action = scheduler.engine().xid_action(raised.xid);
    if (action == XidAction::gate_gpu || action == XidAction::gate_node) {
      gate_node(record->second.id, fmt::format("xid-{}", raised.xid),
                fmt::format("Xid {} on GPU {}", raised.xid, raised.device));
    } else {
      scheduler.tell(XidRaised{record->second.id, raised.device, raised.xid});
    }
  }

  EventLoop& loop;
  Cache& cache;
  Scheduler& scheduler;
  NodeHealthOptions options;
  GateTaints taints;
  std::map<std::string, NodeRecord> records;
  Subscription timer;
};

}  // namespace

NoteNodeChanges watch_node_health(EventLoop& loop, ApiServer& api, Cache& cache, Scheduler& scheduler,
                                  GpuFeed& feed, const NodeHealthOptions& options) {
  const auto health = std::make_shared<NodeHealthController>(
      NodeHealthController{loop, cache, scheduler, options, GateTaints(api, options.log)});
  const auto hear = [self = health.get()](const auto& news) { self->hear(news); };
  scheduler.on_decision(hear);
  feed.on_xid(hear);
  health->reconcile_all_after(kReconcileEvery);
  return [health](const CacheChanges& changes) {
    for (const std::string& name : changes.nodes) health->update(name);
  };
}

}  // namespace quoin::kube::inline health
