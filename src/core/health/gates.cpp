#include "core/health/gates.hpp"

#include <algorithm>

#include "core/health/breaker.hpp"
#include "core/health/cards.hpp"
#include "core/jobs/lifecycle.hpp"

namespace quoin {
namespace {

bool has_gate_like(const State& state, const Gate& gate) {
  return std::ranges::any_of(gates_of(state, gate.node), [&](const Gate& known) {
    return known.cause == gate.cause && known.check == gate.check && (known.whole_node || !gate.whole_node) &&
           ((gate.devices - known.devices).empty() || (known.whole_node && gate.cause == GateCause::xid));
  });
}

void announce_gates(State& state, NodeId node) {
  const std::span<const Gate> gates = gates_of(state, node);
  state.decisions.emplace_back(Regate{node, {gates.begin(), gates.end()}});
  state.changed_nodes.push_back(node);
  book_cards(state, node);
}

template <typename Predicate>
void lift_gates_if(State& state, NodeId node, Predicate lifts) {
  const auto gates = state.health.gates.find(node);
  if (gates == state.health.gates.end() || std::erase_if(gates->second, lifts) == 0) return;
  if (gates->second.empty()) state.health.gates.erase(gates);
  announce_gates(state, node);
}

void list_jobs_behind_gates(const State& state, NodeId node, std::set<JobId>& jobs) {
  for (const Gate& gate : gates_of(state, node)) {
    for (const ClaimId id : state.ledger->book(node).claims) {
      const Claim& claim = state.ledger->claim(id);
      const bool runs = claim.role == Role::owner || claim.role == Role::guest;
      if (runs && (gate.whole_node || !(gate.devices & claim.seat.devices).empty())) jobs.insert(claim.job);
    }
  }
}

}  // namespace

std::span<const Gate> gates_of(const State& state, NodeId node) {
  const auto gates = state.health.gates.find(node);
  return gates == state.health.gates.end() ? std::span<const Gate>() : gates->second;
}

bool raise_gate(State& state, Gate gate, int source) {
  const NodeId node = gate.node;
  const Inventory::Node& entry = state.inventory.node(node);
  if (has_gate_like(state, gate)) return false;
  const DeviceSet covered = gate.whole_node ? DeviceSet::first(entry.spec.gpus) : gate.devices;
  const int lost = entry.gated ? 0 : (covered - state.health.nodes[node.value()].gated).size();
  if (lost > 0 && !pass_breaker(state, source, gate.node, lost)) return false;
  state.health.gates[node].push_back(std::move(gate));
  announce_gates(state, node);
  return true;
}

void lift_slow_gate(State& state, NodeId node, int device) {
  lift_gates_if(state, node, [&](const Gate& gate) {
    return gate.cause == GateCause::slow && gate.devices.contains(device);
  });
}

void lift_gates_of_check(State& state, NodeId node, std::string_view check) {
  lift_gates_if(state, node,
                [&](const Gate& gate) { return gate.cause == GateCause::check && gate.check == check; });
  std::erase_if(state.health.history.recent_gates, [&](const RecentGate& gate) {
    return gate.node == node.value() && gate.source == source_of_check(check);
  });
}

void restore_gate(State& state, Gate gate) {
  if (has_gate_like(state, gate)) return;
  state.inventory.entry(gate.node);
  if (state.picture_complete) state.changed_nodes.push_back(gate.node);
  state.health.gates[gate.node].push_back(std::move(gate));
  state.indexes_are_stale = true;
}

void note_repair(State& state, NodeId node) {
  lift_gates_if(state, node, [](const Gate&) { return true; });
  if (!state.settings().health || find_card(state, node, 0) == nullptr) return;
  std::erase_if(state.health.history.recent_gates,
                [&](const RecentGate& gate) { return gate.node == node.value(); });
  NodeHistory& history = history_of(state, node);
  for (CardHistory& card : history.cards) {
    card = {.due = next_routine_probe(state, history), .probe_deadline = card.probe_deadline};
    card.passes.fill(state.now);
  }
  state.health.to_visit.push_back(node);
}

void stop_jobs_behind_gates(State& state) {
  if (state.health.gates.empty()) return;
  std::set<JobId> struck;
  for (const NodeId node : state.changed_nodes) list_jobs_behind_gates(state, node, struck);
  if (state.health.needs_survey) {
    for (const auto& [node, gates] : state.health.gates) list_jobs_behind_gates(state, node, struck);
  }
  for (const JobId job : struck) stop(state, state.jobs.at(job), StopCause::node_fault);
}

}  // namespace quoin
