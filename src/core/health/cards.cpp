#include "core/health/cards.hpp"

#include <algorithm>

namespace quoin::core::inline health {
namespace {

const Shape& whole_card() {
  static const Shape shape{.devices = 1, .share = kOneGpu, .cpus = MilliCpus(), .memory = Bytes()};
  return shape;
}

// In the second half of the first period. Steps of the golden ratio spread any number of nodes evenly.
Time first_slot(const Context& context, NodeId node) {
  const Duration period = context.settings().probe_every;
  const auto thousandths = static_cast<std::int64_t>(node.value()) * 618 % 1000;
  return context.now + period - period / 2000 * thousandths;
}

DeviceSet cards_being_probed(const HealthHistory& history, NodeId node) {
  DeviceSet probed;
  if (node.value() >= history.nodes.size()) return probed;
  int device = 0;
  for (const CardHistory& card : history.nodes[node.value()].cards) {
    if (card.probe_deadline != kNever) probed.insert(device);
    ++device;
  }
  return probed;
}

}  // namespace

NodeHistory& Cards::history_of(NodeId node) {
  if (node.value() >= history_.nodes.size()) history_.nodes.resize(node.value() + 1);
  NodeHistory& history = history_.nodes[node.value()];
  const int gpus = capacity_.inventory().node(node).spec.gpus;
  if (std::ssize(history.cards) == gpus) return history;
  history.slot = first_slot(context_, node);
  history.cards.resize(gpus, {.due = history.slot});
  return history;
}

CardHistory* Cards::find(NodeId node, int device) {
  if (node.value() >= capacity_.inventory().nodes().size()) return nullptr;
  const Inventory::Node& entry = capacity_.inventory().node(node);
  if (!entry.present || device < 0 || device >= entry.spec.gpus) return nullptr;
  return &history_of(node).cards[device];
}

Time Cards::next_routine_probe(const NodeHistory& node) const {
  const Duration period = context_.settings().probe_every;
  const Duration ahead = std::max(context_.now + period / 2 - node.slot, Duration());
  return node.slot + (ahead / period + 1) * period;
}

void Cards::ignore_probes(Transaction& transaction) const {
  for (const NodeId node : probed_nodes_) {
    const Taken& taken = taken_on(node);
    for (const int device : taken.probed - taken.gated) transaction.ignore(taken.claims.at(device));
  }
}

void Cards::reset() {
  probed_nodes_.clear();
  taken_.assign(capacity_.inventory().nodes().size(), {});
  count_ = 0;
  for (const Inventory::Node& node : capacity_.inventory().nodes())
    count_ += node.present ? node.spec.gpus : 0;
}

void Cards::book_gates(NodeId node, std::span<const Gate> gates) {
  DeviceSet gated;
  for (const Gate& gate : gates) gated = gated | gate.devices;
  book(node, gated);
  capacity_.ledger().set_gated(node, std::ranges::any_of(gates, &Gate::whole_node));
}

void Cards::book(NodeId node, DeviceSet gated) {
  const Inventory::Node& entry = capacity_.inventory().node(node);
  const DeviceSet all = DeviceSet::first(entry.present ? entry.spec.gpus : 0);
  Taken& taken = taken_[node.value()];
  const DeviceSet before = taken.gated | taken.probed;
  taken.gated = gated & all;
  taken.probed = are_probed() ? cards_being_probed(history_, node) & all : DeviceSet();
  const DeviceSet after = taken.gated | taken.probed;
  if (taken.probed.empty()) {
    probed_nodes_.erase(node);
  } else {
    probed_nodes_.insert(node);
  }
  Ledger& ledger = capacity_.ledger();
  for (const int device : before - after) ledger.release(taken.claims.extract(device).mapped());
  for (const int device : after - before)
    taken.claims[device] =
        ledger.add({.seat = {node, {device}}, .shape = &whole_card(), .role = Role::probe});
}

}  // namespace quoin::core::inline health
