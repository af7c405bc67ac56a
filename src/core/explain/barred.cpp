#include "core/explain/barred.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/format.hpp"
#include "core/explain/shortage.hpp"
#include "core/holds/reservations.hpp"
#include "core/windows/bars.hpp"

namespace quoin {
namespace {

std::string describe_window(const State& state, const Window& window) {
  std::vector<std::string> admitted = window.users;
  for (const std::string& queue : window.queues) admitted.push_back(fmt::format("queue '{}'", queue));
  return fmt::format(
      "reservation {} for {}{}, which {}ends in {}", window.id.value(),
      window.is_maintenance() ? "maintenance" : fmt::format("{}", fmt::join(admitted, ", ")),
      window.reason.empty() ? "" : " (" + window.reason + ")",
      window.from > state.now ? "begins in " + describe_span(window.from - state.now) + " and " : "",
      describe_span(std::max(window.until - state.now, Duration())));
}

bool takes_nodes_from(const State& state, const Window& window, const Demand& demand) {
  const Topology& topology = state.inventory.topology();
  for (int position = 0; position < topology.size(); ++position) {
    const NodeId node = topology.node_at(position);
    if (demand.allows(position) && std::ranges::count(demand.pools, state.inventory.node(node).pool) > 0 &&
        covers(state, window, node))
      return true;
  }
  return false;
}

}  // namespace

std::optional<Explanation> explain_by_windows(State& state, const JobEntry& entry) {
  if (entry.barred_by.empty()) return std::nullopt;
  const Demand& demand = *entry.unbarred;
  const std::optional<Placement> placement = [&] {
    Transaction trial(*state.ledger);
    return state.placer->place(trial, demand, {});
  }();
  const auto culprit = std::ranges::find_if(entry.barred_by, [&](WindowId id) {
    const Window& window = state.windows.at(id);
    return placement ? covers_any(state, window, pods_of(*placement))
                     : takes_nodes_from(state, window, demand);
  });
  if (culprit == entry.barred_by.end()) return std::nullopt;

  const Window& window = state.windows.at(*culprit);
  Explanation explanation{
      fmt::format("{} it is kept off nodes by {}",
                  placement ? "it would fit, but"
                            : describe_shortage(*state.ledger, entry.request(), demand) + ", and",
                  describe_window(state, window)),
      "that reservation ending, or room on other nodes"};
  if (window.from > state.now && !entry.request().resumes())
    explanation.remedy += ", or a time limit short enough to end before it begins";
  return explanation;
}

}  // namespace quoin
