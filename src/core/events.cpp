#include "core/events.hpp"

#include <utility>

#include "core/health/findings.hpp"
#include "core/health/gates.hpp"
#include "core/health/xids.hpp"
#include "core/jobs/booking.hpp"
#include "core/jobs/lifecycle.hpp"
#include "core/jobs/restating.hpp"
#include "core/learned/snapshot.hpp"
#include "core/usage/monitor.hpp"

namespace quoin {
namespace {

// Events about nodes and restored facts only mark the indexes stale, so that thousands cost one rebuild.
class EventHandler {
 public:
  explicit EventHandler(State& state) : state_(state) {}

  void operator()(NodeReported& event) {
    Inventory::Node& node = state_.inventory.entry(event.node);
    if (node.present && node.spec == event.spec) return;
    node.spec = std::move(event.spec);
    node.present = true;
    note_change(event.node);
    state_.indexes_are_stale = true;
  }

  void operator()(const NodeStateChanged& event) {
    if (std::exchange(note_node(event.node).state, event.state) == event.state) return;
    note_change(event.node);
    if (state_.indexes_are_stale) return;
    state_.ledger->node_state_changed(event.node);

    ++state_.openings;
  }

  void operator()(const NodeRemoved& event) {
    Inventory::Node& node = state_.inventory.entry(event.node);
    node.present = false;
    node.state = NodeState::down;
    note_change(event.node);
    state_.indexes_are_stale = true;
  }

  void operator()(ForeignClaimed& event) {
    (*this)(ForeignReleased{event.id});
    note_node(event.seat.node);
    note_change(event.seat.node);
    State::Foreign& foreign = state_.foreign[event.id];
    foreign.report = std::move(event);
    if (!state_.indexes_are_stale) book(state_, foreign);
    note_arrival(state_, foreign.report.shape.ties);
  }

  void operator()(const ForeignReleased& event) {
    const auto known = state_.foreign.find(event.id);
    if (known == state_.foreign.end()) return;
    if (!state_.indexes_are_stale) state_.ledger->remove(known->second.claim);
    state_.health.to_visit.push_back(known->second.report.seat.node);
    state_.foreign.erase(known);
    ++state_.openings;
  }

  void operator()(JobRestored& event) {
    if (event.job.state != JobState::waiting && event.job.state != JobState::running) return;
    event.job.queued = std::max(event.job.queued, event.job.submitted);
    const JobEntry* entry = state_.jobs.insert(std::move(event.job));
    if (entry == nullptr) return;
    state_.ties.add(entry->job);
    state_.indexes_are_stale = true;
  }

  void operator()(JobRestated& event) { restate(state_, std::move(event.job)); }

  void operator()(const JobForgotten& event) { forget(state_, event.job); }

  void operator()(const NodeSetDefined& event) {
    if (state_.inventory.define_node_set(event.name, event.nodes))
      state_.changed_node_sets.insert(event.name);
  }

  void operator()(const LearnedRestored& event) { load_learned(state_, event.snapshot); }

  void operator()(const MixKnown& event) {
    state_.mix.fix(event);
    state_.placer.reset();
  }

  void operator()(JobSubmitted& event) {
    rebuild_indexes_if_stale(state_);
    submit(state_, std::move(event));
  }

  void operator()(const PodsAdded& event) {
    if (JobEntry* entry = open_job(event.job)) add_pods(state_, *entry, event);
  }

  void operator()(const JobCancelled& event) {
    if (JobEntry* entry = open_job(event.job)) cancel(state_, *entry);
  }

  void operator()(const PodEnded& event) {
    if (JobEntry* entry = running_job(event.job, event.attempt)) end_pod(state_, *entry, event);
  }

  void operator()(const StartAbandoned& event) {
    JobEntry* entry = running_job(event.job, event.attempt);
    if (entry == nullptr || entry->job.attempt->stopping) return;
    entry->job.refusal = event.reason;
    stop(state_, *entry, StopCause::start_refused);
  }

  void operator()(const StopRefused& event) {
    if (JobEntry* entry = running_job(event.job, event.attempt)) note_refused_stop(state_, *entry);
  }

  void operator()(const PodMeasured& event) {
    if (JobEntry* entry = running_job(event.job, event.attempt)) record_reading(state_, *entry, event);
  }

  void operator()(const JobWithheld& event) {
    if (JobEntry* entry = open_job(event.job)) withhold(state_, *entry);
  }

  void operator()(const JobReleased& event) {
    if (JobEntry* entry = open_job(event.job)) release(state_, *entry);
  }

  void operator()(const XidRaised& event) {
    rebuild_indexes_if_stale(state_);
    judge_xid(state_, event);
  }

  void operator()(const CheckFailed& event) {
    rebuild_indexes_if_stale(state_);
    judge_finding(state_, event);
  }

  void operator()(const CheckCleared& event) {
    rebuild_indexes_if_stale(state_);
    lift_gates_of_check(state_, event.node, event.check);
  }

  void operator()(const ProbeEnded& event) {
    rebuild_indexes_if_stale(state_);
    judge_probe(state_, event);
  }

  void operator()(GateRestored& event) { restore_gate(state_, std::move(event.gate)); }

  void operator()(const NodeRepaired& event) {
    rebuild_indexes_if_stale(state_);
    note_repair(state_, event.node);
  }

  void operator()(WindowSet& event) {
    if (event.window.until <= state_.now) return (*this)(WindowRemoved{event.window.id});
    std::ranges::sort(event.window.nodes);
    const WindowId id = event.window.id;
    state_.windows[id] = std::move(event.window);
    state_.indexes_are_stale = true;
  }

  void operator()(const WindowRemoved& event) {
    if (state_.windows.erase(event.id) > 0) state_.indexes_are_stale = true;
  }

  void operator()(const PictureComplete& /*event*/) {
    rebuild_indexes_if_stale(state_);
    state_.picture_complete = true;
    state_.openings_at_last_pass = state_.openings;
  }

 private:
  // Before the picture is complete, a report describes the node and changes nothing about it.
  void note_change(NodeId node) {
    if (state_.picture_complete || state_.inventory.node(node).state != NodeState::ready)
      state_.changed_nodes.push_back(node);
  }

  Inventory::Node& note_node(NodeId id) {
    if (id.value() >= state_.inventory.nodes().size()) state_.indexes_are_stale = true;
    return state_.inventory.entry(id);
  }

  JobEntry* open_job(JobId id) {
    rebuild_indexes_if_stale(state_);
    return state_.jobs.find(id);
  }

  JobEntry* running_job(JobId id, int attempt) {
    JobEntry* entry = open_job(id);
    return entry != nullptr && entry->job.attempt && entry->job.attempts == attempt ? entry : nullptr;
  }

  State& state_;
};

}  // namespace

void apply_event(State& state, Event event) { std::visit(EventHandler(state), event); }

}  // namespace quoin
