#include "core/explain/outages.hpp"

#include <algorithm>
#include <set>

#include "core/placement/shortage.hpp"

namespace quoin::core::inline explain {
namespace {

// Ignores every gate and probe.
void suppose_sound_hardware(const View& view, Transaction& transaction) {
  for (const auto& [node, gates] : view.health.gates.all()) transaction.ignore(node, &Ledger::Book::gated);
  for (const Cards::Taken& taken : view.health.cards.taken()) {
    for (const auto& [device, claim] : taken.claims) transaction.ignore(claim);
  }
}

// The nodes that could take a pod of the job, were they in service.
std::vector<NodeId> closed_nodes_for(const View& view, const Demand& demand) {
  std::vector<NodeId> nodes;
  const Topology& topology = view.inventory().topology();
  for (int position = 0; position < topology.size(); ++position) {
    const NodeId node = topology.node_at(position);
    const auto fits = [&](const Demand::Group& group) {
      return view.capacity.demands().vacant().room(node, group.shape, 1) > 0;
    };
    if (!view.ledger().book(node).open && demand.allows(position) && std::ranges::any_of(demand.groups, fits))
      nodes.push_back(node);
  }
  return nodes;
}

// Those of them that the job would be placed on now. Empty if it would still not fit.
std::vector<NodeId> closed_nodes_it_would_take(const View& view, const Demand& demand,
                                               std::vector<NodeId> closed) {
  Transaction transaction = view.transaction();
  suppose_sound_hardware(view, transaction);
  for (const NodeId node : closed) transaction.ignore(node, &Ledger::Book::unready);
  std::set<NodeId> taken;
  if (const auto placement = view.placer().place(transaction, demand, {})) {
    for (const PlacedPod& pod : placement->pods) taken.insert(pod.seat.node);
  }
  std::erase_if(closed, [&](NodeId node) { return !taken.contains(node); });
  return closed;
}

}  // namespace

std::optional<Cause> explain_by_health(const View& view, const JobEntry& entry) {
  const auto is_probed = [](const Cards::Taken& taken) { return !taken.probed.empty(); };
  if (view.health.gates.all().empty() && std::ranges::none_of(view.health.cards.taken(), is_probed))
    return std::nullopt;
  Transaction transaction = view.transaction();
  const bool has_seats = entry.job.nomination && entry.job.nomination->kind != NominationKind::backfill;
  if (has_seats) ignore_nomination(transaction, entry);
  suppose_sound_hardware(view, transaction);
  const auto placement = has_seats
                             ? Placer::place_on(transaction, *entry.demand, {}, entry.job.nomination->pods)
                             : view.placer().place(transaction, *entry.demand, {});
  if (!placement) return std::nullopt;
  for (const PlacedPod& pod : placement->pods) {
    for (const Gate& gate : view.health.gates.on(pod.seat.node)) {
      if (gate.whole_node || !(gate.devices & pod.seat.devices).empty())
        return cause::Gated{view.inventory().node(gate.node).spec.name, gate.whole_node, gate.evidence};
    }
  }
  if (!view.health.probes.are_running_on(*placement)) return std::nullopt;
  return cause::Nominated{NominationKind::probes};
}

Outages find_outages(const View& view, const JobEntry& entry) {
  const Demand& demand = *entry.demand;
  const std::vector<NodeId> closed = closed_nodes_for(view, demand);
  if (closed.empty()) return {};
  const std::vector<NodeId> enough = closed_nodes_it_would_take(view, demand, closed);
  Outages outages{
      {.would_fit_now = !enough.empty()},
      needs_closed_nodes(view.ledger(), view.capacity.demands().vacant(), entry.request(), demand)};
  for (const NodeId id : enough.empty() && outages.are_needed ? closed : enough) {
    const Inventory::Node& node = view.inventory().node(id);
    const std::span<const Gate> gates = view.health.gates.on(id);
    outages.out.nodes.push_back({node.spec.name, node.unreachable ? NodeState::down : node.state,
                                 node.state == NodeState::ready
                                     ? std::ranges::find_if(gates, &Gate::whole_node)->evidence
                                     : node.reason});
  }
  return outages;
}

}  // namespace quoin::core::inline explain
