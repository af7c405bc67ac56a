#include "core/engine.hpp"

#include <utility>

#include "core/events.hpp"
#include "core/explain/explain.hpp"
#include "core/explain/stranding.hpp"
#include "core/health/breaker.hpp"
#include "core/health/gates.hpp"
#include "core/health/xids.hpp"
#include "core/jobs/booking.hpp"
#include "core/learned/snapshot.hpp"
#include "core/pass/pass.hpp"
#include "core/quota/queue_summary.hpp"
#include "core/usage/lending.hpp"
#include "core/usage/monitor.hpp"
#include "core/windows/edges.hpp"

namespace quoin {

Engine::Engine(Rules rules, DriverTraits traits)
    : state_(std::make_unique<State>(std::move(rules), traits)) {}
Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;
Engine::~Engine() = default;

void Engine::apply(Time now, Event event) {
  state_->now = now;
  state_->start_estimates.reset();
  apply_event(*state_, std::move(event));
}

std::vector<Decision> Engine::schedule(Time now) {
  // Until then there is only what follows from an event, such as the end of a job that was cancelled.
  if (!state_->picture_complete) return std::exchange(state_->decisions, {});
  state_->now = now;
  forget_ended_windows(*state_);
  rebuild_indexes_if_stale(*state_);
  run_pass(*state_);
  if (!state_->decisions.empty()) state_->start_estimates.reset();
  return std::exchange(state_->decisions, {});
}

Time Engine::next_wakeup() const {
  return state_->picture_complete
             ? std::min({state_->alarms.first_time(), state_->retry_at, state_->health.next_wakeup(),
                         next_usage_step(*state_), next_window_step(*state_)})
             : kNever;
}

const Job* Engine::find(JobId job) const {
  const JobEntry* entry = state_->jobs.find(job);
  return entry == nullptr ? nullptr : &entry->job;
}

std::vector<NodeSummary> Engine::nodes() const {
  rebuild_indexes_if_stale(*state_);
  std::vector<NodeSummary> summaries;
  for (std::size_t number = 0; number < state_->inventory.nodes().size(); ++number) {
    const NodeId id(number);
    const Inventory::Node& node = state_->inventory.node(id);
    const Ledger::Book& book = state_->ledger->book(id);
    if (!node.present) continue;
    summaries.push_back({id, node.spec, node.state, book.gpus_held, book.cpus_held, book.memory_held});
    for (const Ledger::Device& device : book.devices) summaries.back().gpu_memory_held += device.memory_held;
    for (const Gate& gate : gates_of(*state_, id)) summaries.back().gates.push_back(gate);
  }
  return summaries;
}

std::optional<std::string> Engine::why_never(const JobRequest& request) {
  rebuild_indexes_if_stale(*state_);
  return why_never_starts(*state_, request, *demand_of(*state_, request));
}

std::size_t Engine::fewest_levels_spanned(const JobRequest& request) {
  rebuild_indexes_if_stale(*state_);
  return std::max(demand_of(*state_, request)->tightest_tier - 1, 0);
}

PredictionError Engine::prediction_error() const { return state_->predictor.error(); }

XidAction Engine::xid_action(int xid) const { return action_for_xid(state_->rules, xid); }

UsageVerdict Engine::usage(JobId job) {
  rebuild_indexes_if_stale(*state_);
  const JobEntry* entry = state_->jobs.find(job);
  return entry == nullptr ? UsageVerdict() : verdict_on(*state_, *entry);
}

UsageFindings Engine::usage_findings(Time now) {
  state_->now = now;
  rebuild_indexes_if_stale(*state_);
  return findings_so_far(*state_);
}

std::vector<QueueSummary> Engine::queues(Time now) {
  state_->now = now;
  rebuild_indexes_if_stale(*state_);
  return summarize_queues(*state_);
}

std::vector<WindowSummary> Engine::windows(Time now) {
  state_->now = now;
  rebuild_indexes_if_stale(*state_);
  return summarize_windows(*state_);
}

Stranding Engine::stranding() {
  rebuild_indexes_if_stale(*state_);
  return find_stranding(*state_);
}

std::vector<std::string> Engine::open_breakers(Time now) {
  state_->now = now;
  rebuild_indexes_if_stale(*state_);
  return describe_open_breakers(*state_);
}

std::string Engine::learned(Time now) {
  state_->now = now;
  return save_learned(*state_);
}

Explanation Engine::explain(Time now, JobId job) {
  state_->now = now;
  rebuild_indexes_if_stale(*state_);
  const JobEntry* entry = state_->jobs.find(job);
  return entry == nullptr ? Explanation() : explain_job(*state_, *entry);
}

}  // namespace quoin
