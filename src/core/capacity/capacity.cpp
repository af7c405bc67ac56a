#include "core/capacity/capacity.hpp"

#include <algorithm>

#include "core/packing/registry.hpp"

namespace quoin::core::inline capacity {

Capacity::Capacity(const Context& context)
    : context_(context), inventory_(context.rules), ledger_(inventory_, Ledger::Outages::respected) {}

Placer& Capacity::placer() const {
  const Settings& settings = context_.settings();
  if (!placer_)
    placer_.emplace(make_seat_chooser(settings.placer, inventory_, *demands_, mix_), settings.topology);
  return *placer_;
}

void Capacity::apply(NodeReported event) {
  Inventory::Node& node = inventory_.entry(event.node);
  if (node.present && node.spec == event.spec) return;
  node.spec = std::move(event.spec);
  node.present = true;
  note_report(event.node);
  stale_ = true;
}

void Capacity::apply(NodeStateChanged event) {
  list_node(event.node);
  Inventory::Node& node = inventory_.entry(event.node);
  node.reason = std::move(event.reason);
  node.unreachable = event.unreachable;
  if (std::exchange(node.state, event.state) == event.state) return;
  note_report(event.node);
  if (!stale_) ledger_.node_state_changed(event.node);
}

void Capacity::apply(const NodeRemoved& event) {
  Inventory::Node& node = inventory_.entry(event.node);
  node.present = false;
  node.state = NodeState::down;
  note_change(event.node);
  stale_ = true;
}

void Capacity::apply(const NodeSetDefined& event) {
  if (inventory_.define_node_set(event.name, event.nodes)) changed_node_sets_.insert(event.name);
}

void Capacity::apply(const MixKnown& event) {
  mix_.fix(event);
  placer_.reset();
}

void Capacity::claim(ForeignClaimed event) {
  list_node(event.seat.node);
  note_report(event.seat.node);
  Foreign& foreign = foreign_[event.id];
  foreign.report = std::move(event);
  if (!stale_) book(foreign);
  note_arrival(foreign.report.shape.affinity);
}

std::optional<NodeId> Capacity::release(ForeignId id) {
  const auto known = foreign_.find(id);
  if (known == foreign_.end()) return std::nullopt;
  if (!stale_) ledger_.release(known->second.claim);
  return foreign_.extract(known).mapped().report.seat.node;
}

void Capacity::load_mix(ArchiveReader& in) {
  mix_.load(in);
  placer_.reset();
}

void Capacity::note_request(const JobRequest& request) {
  if (mix_.note(request)) placer_.reset();
}

void Capacity::note_arrival(const Affinity& affinity) {
  const auto is_required = [&](const std::string& selector) { return demands_->is_required(selector); };
  if (!stale_ && std::ranges::any_of(affinity.matched_by, is_required)) ledger_.required_pod_arrived();
}

void Capacity::list_node(NodeId node) {
  if (node.value() >= inventory_.nodes().size()) stale_ = true;
  inventory_.entry(node);
}

void Capacity::note_report(NodeId node) {
  if (context_.picture_complete || inventory_.node(node).state != NodeState::ready) note_change(node);
}

void Capacity::rebuild() {
  stale_ = false;
  placer_.reset();
  inventory_.reindex();
  ledger_.reset();
  demands_.emplace(inventory_, context_.settings(), context_.traits);
  for (auto& [id, foreign] : foreign_) book(foreign);
}

void Capacity::book(Foreign& foreign) {
  PodShape stated = foreign.report.shape;
  stated.affinity.node_set.clear();
  stated.cpus = stated.cpus.value_or(MilliCpus());
  stated.memory = stated.memory.value_or(Bytes());
  foreign.shape = demands_->shape_of(stated);
  foreign.claim = ledger_.add({.seat = foreign.report.seat, .shape = &foreign.shape, .role = Role::foreign});
}

}  // namespace quoin::core::inline capacity
