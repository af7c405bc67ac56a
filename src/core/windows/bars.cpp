#include "core/windows/bars.hpp"

#include <algorithm>

#include "core/jobs/indexing.hpp"

namespace quoin {

bool admits(const Window& window, const JobEntry& entry) {
  if (std::ranges::count(window.users, entry.request().user) > 0) return true;
  for (const Account* queue = entry.user->parent; queue != nullptr; queue = queue->parent) {
    if (std::ranges::count(window.queues, queue->spec.name) > 0) return true;
  }
  return false;
}

bool covers(const State& state, const Window& window, NodeId node) {
  return window.nodes.empty() ||
         std::ranges::binary_search(window.nodes, state.inventory.node(node).spec.name);
}

bool covers_any(const State& state, const Window& window, std::span<const Pod> pods) {
  return std::ranges::any_of(pods, [&](const Pod& pod) { return covers(state, window, pod.seat.node); });
}

std::optional<Duration> longest_stay(const State& state, const JobEntry& entry) {
  if (!entry.time_limit || !state.traits.enforces_time_limits) return std::nullopt;
  return *entry.time_limit + grace_of(state, entry.job);
}

Time barred_from(const State& state, const Window& window, const JobEntry& entry) {
  if (admits(window, entry)) return kNever;
  if (entry.request().resumes()) return window.from - grace_of(state, entry.job);
  const std::optional<Duration> stay = longest_stay(state, entry);
  return stay ? window.from - *stay + Duration(1) : window.from - window.lead;
}

std::vector<WindowId> windows_barring(const State& state, const JobEntry& entry, Time time) {
  std::vector<WindowId> barring;
  for (const auto& [id, window] : state.windows) {
    if (time < window.until && barred_from(state, window, entry) <= time) barring.push_back(id);
  }
  return barring;
}

std::shared_ptr<Demand> demand_outside(const State& state, const JobEntry& entry,
                                       const std::vector<WindowId>& windows) {
  if (windows.empty()) return entry.unbarred;
  Demand& whole = *entry.unbarred;
  if (const auto known = whole.outside_windows.find(windows); known != whole.outside_windows.end())
    return known->second;

  const Topology& topology = state.inventory.topology();
  Bitset nodes(topology.size());
  for (int position = 0; position < topology.size(); ++position) {
    const auto takes_it = [&](WindowId id) {
      return covers(state, state.windows.at(id), topology.node_at(position));
    };
    if (whole.allows(position) && std::ranges::none_of(windows, takes_it)) nodes.insert(position);
  }
  auto narrowed = std::make_shared<Demand>(whole);
  narrowed->outside_windows.clear();
  narrowed->eligible = std::make_shared<const Bitset>(std::move(nodes));
  whole.outside_windows.emplace(windows, narrowed);
  return narrowed;
}

const Demand& demand_to_hold(const State& state, const JobEntry& entry, Time start) {
  if (state.windows.empty()) return *entry.demand;
  std::vector<WindowId> barring;
  std::ranges::set_union(entry.barred_by, windows_barring(state, entry, start), std::back_inserter(barring));
  return *demand_outside(state, entry, barring);
}

void narrow_demand(const State& state, JobEntry& entry) {
  entry.barred_by = windows_barring(state, entry, state.now);
  entry.demand = demand_outside(state, entry, entry.barred_by);
  entry.no_plan_at = 0;
}

}  // namespace quoin
