#include "core/health/probes.hpp"

#include <algorithm>
#include <bit>

#include "core/health/cards.hpp"
#include "core/health/findings.hpp"
#include "core/health/gates.hpp"
#include "core/holds/reservations.hpp"
#include "core/jobs/lifecycle.hpp"

namespace quoin {
namespace {

constexpr Duration kProbeTimeout = 2min;
constexpr std::size_t kTenanciesKept = 512;  // For each node.

// Extra probes take at most one part in this many of the cluster's GPU time.
constexpr int kBudgetParts = 200;
constexpr Duration kBudgetSavedFor = 24h;
constexpr int kLargeGang = 16;
constexpr Duration kWorkWorthAProbe = 32h;  // Of GPU time.
constexpr int kMostRoundsOfProbes = 6;

// One bad card voids a whole gang's work. Each round misses less, so each doubling of that work earns one
// more.
int rounds_earned(const JobEntry& entry, Duration run_time) {
  const int gpus = entry.demand->whole_devices;
  if (gpus < kLargeGang) return 0;
  const auto worth = static_cast<std::uint64_t>(run_time / (kWorkWorthAProbe / gpus));
  return std::min(static_cast<int>(std::bit_width(worth)), kMostRoundsOfProbes);
}

bool has_probe_budget(const State& state) { return state.health.history.budget_spent_until <= state.now; }

void spend_probe_budget(State& state, int probes) {
  Time& spent_until = state.health.history.budget_spent_until;
  spent_until = std::max(spent_until, state.now - kBudgetSavedFor) +
                kProbeLength * probes * kBudgetParts / std::max(state.health.gpus, 1);
}

int rounds_before_start(const State& state, const JobEntry& entry) {
  return has_probe_budget(state) ? rounds_earned(entry, entry.job.forecast.ladder.front()) : 0;
}

// The cards that a probe could have now. The tentative claims of a job that is being placed do not count.
DeviceSet probeable_cards(const State& state, NodeId node, std::optional<JobId> being_placed = {}) {
  const Ledger::Book& book = state.ledger->book(node);
  if (!book.open || book.unlocated > 0) return {};
  DeviceSet cards =
      DeviceSet::first(state.inventory.node(node).spec.gpus) - state.health.nodes[node.value()].probed;
  for (const ClaimId id : book.claims) {
    const Claim& claim = state.ledger->claim(id);
    const bool tentative = claim.role == Role::owner && claim.job == being_placed;
    if (claim.role != Role::hold && claim.role != Role::probe && !tentative)
      cards = cards - claim.seat.devices;
  }
  for (const Gate& gate : gates_of(state, node)) {
    if (gate.cause != GateCause::slow) cards = cards - gate.devices;
  }
  return cards;
}

// Those of the seat's cards that are due, or have had fewer than `rounds` probes since they were last used.
DeviceSet cards_to_probe(State& state, const Seat& seat, int rounds, std::optional<JobId> being_placed = {}) {
  DeviceSet wanted;
  const NodeHistory& history = history_of(state, seat.node);
  for (const int device : seat.devices& DeviceSet::first(static_cast<int>(history.cards.size()))) {
    const CardHistory& card = history.cards[device];
    if (card.due <= state.now || card.probes_since_use < rounds) wanted.insert(device);
  }
  return wanted.empty() ? wanted : wanted & probeable_cards(state, seat.node, being_placed);
}

void start_probes(State& state, NodeId node, DeviceSet devices) {
  for (const int device : devices) {
    CardHistory& card = history_of(state, node).cards[device];
    if (card.due > state.now) spend_probe_budget(state, 1);
    card.probe_deadline = state.now + kProbeTimeout;
    state.decisions.emplace_back(Probe{node, device});
  }
  book_cards(state, node);
}

void probe_held_seats(State& state, const JobEntry& holder, int rounds) {
  for (const Pod& pod : holder.job.hold->pods) {
    const DeviceSet cards = cards_to_probe(state, pod.seat, rounds);
    if (cards.empty()) continue;
    start_probes(state, pod.seat.node, cards);
    state.health.to_visit.push_back(pod.seat.node);
  }
}

// Cards in use are left off the calendar, since their node is visited when they come free.
void visit_node(State& state, NodeId node) {
  if (!state.inventory.node(node).present) return;
  const std::vector<CardHistory>& cards = history_of(state, node).cards;
  DeviceSet due;
  Time next = kNever;
  for (const int device : probeable_cards(state, node)) {
    if (cards[device].due <= state.now) {
      due.insert(device);
    } else {
      next = std::min(next, cards[device].due);
    }
  }
  if (!due.empty()) start_probes(state, node, due);

  Health::NodeIndex& index = state.health.nodes[node.value()];
  for (const int device : index.probed) next = std::min(next, cards[device].probe_deadline);
  if (next == index.next_visit) return;
  state.health.calendar.erase({std::exchange(index.next_visit, next), node});
  if (next != kNever) state.health.calendar.emplace(next, node);
}

void expire_probes_on(State& state, NodeId node) {
  for (const int device : state.health.nodes[node.value()].probed) {
    if (history_of(state, node).cards[device].probe_deadline <= state.now)
      judge_probe(state, {node, device, ProbeResult::inconclusive});
  }
  state.health.to_visit.push_back(node);
}

}  // namespace

void expire_probes(State& state) {
  Health& health = state.health;
  const bool survey = std::exchange(health.needs_survey, false);
  if (!runs_probes(state)) return health.to_visit.clear();
  if (health.history.budget_spent_until == kNever)
    health.history.budget_spent_until = state.now + state.settings().probe_every;
  for (std::size_t node = 0; survey && node < health.nodes.size(); ++node)
    expire_probes_on(state, NodeId(node));
  for (const auto& [time, node] : health.calendar) {
    if (time > state.now) break;
    expire_probes_on(state, node);
  }
  health.to_visit.insert(health.to_visit.end(), state.changed_nodes.begin(), state.changed_nodes.end());
}

void probe_idle_cards(State& state) {
  if (!runs_probes(state)) return;
  for (const JobId id : state.holders) {
    const JobEntry& holder = state.jobs.at(id);
    if (const int rounds = rounds_before_start(state, holder); rounds > 0)
      probe_held_seats(state, holder, rounds);
  }
  std::vector<NodeId>& nodes = state.health.to_visit;
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  for (const NodeId node : nodes) visit_node(state, node);
  nodes.clear();
}

void note_vacated(State& state, const JobEntry& entry, const Seat& seat) {
  if (!runs_probes(state) || seat.devices.empty() || !state.inventory.node(seat.node).present) return;
  const Time began = entry.job.attempt->began;
  NodeHistory& history = history_of(state, seat.node);
  history.tenancies.push_back({entry.job.id, seat.devices, began, state.now});
  if (history.tenancies.size() > kTenanciesKept) history.tenancies.pop_front();

  // Only a probe can tell a large gang that its work was void, and the sooner the better.
  // Its pods leave one by one, and either all their cards are probed or none.
  JobId& leaver = state.health.history.leaver;
  const bool check =
      (leaver == entry.job.id || has_probe_budget(state)) && rounds_earned(entry, state.now - began) > 0;
  if (check) leaver = entry.placed > 0 ? entry.job.id : JobId();
  for (const int device : seat.devices& DeviceSet::first(static_cast<int>(history.cards.size()))) {
    CardHistory& card = history.cards[device];
    card.probes_since_use = 0;
    if (!check || card.due <= state.now) continue;
    card.due = state.now;
    spend_probe_budget(state, 1);
  }
  state.health.to_visit.push_back(seat.node);
}

bool is_being_probed(const State& state, const Placement& placement) {
  return std::ranges::any_of(placement.pods, [&](const PlacedPod& pod) {
    return !(state.health.nodes[pod.seat.node.value()].probed & pod.seat.devices).empty();
  });
}

bool deserves_probes(State& state, const JobEntry& entry, const Placement& placement) {
  // A job that finds room as it arrives never waits for a probe.
  if (!runs_probes(state) || entry.job.submitted == state.now) return false;
  const int rounds = rounds_before_start(state, entry);
  return std::ranges::any_of(placement.pods, [&](const PlacedPod& pod) {
    return !cards_to_probe(state, pod.seat, rounds, entry.job.id).empty();
  });
}

void hold_for_probes(State& state, JobEntry& entry, const Placement& placement) {
  Hold hold{.kind = HoldKind::probes, .pods = pods_of(placement), .since = state.now};
  const std::optional<Hold>& held = entry.job.hold;
  if (!held || !is_firm(held->kind) || held->pods != hold.pods) set_hold(state, entry, std::move(hold));
  probe_held_seats(state, entry, rounds_before_start(state, entry));
}

void lift_probes(const State& state, Transaction& transaction, const Hold& hold) {
  for (const Pod& pod : hold.pods) {
    const Health::NodeIndex& index = state.health.nodes[pod.seat.node.value()];
    const DeviceSet probed = (index.probed - index.gated) & pod.seat.devices;
    if (probed.empty()) continue;
    for (const ClaimId id : index.claims) {
      if (!state.ledger->is_suspended(id) && !(state.ledger->claim(id).seat.devices & probed).empty())
        transaction.lift(id);
    }
  }
}

}  // namespace quoin
