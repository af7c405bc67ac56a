#include "core/health/probes.hpp"

#include <algorithm>
#include <bit>

#include "core/context/cost_model.hpp"

namespace quoin::core::inline health {
namespace {

constexpr Duration kProbeTimeout = 2min;
constexpr std::size_t kPastPodsKept = 512;  // For each node.
constexpr Duration kBudgetSavedFor = 24h;

int rounds_earned(const JobEntry& entry, Duration run_time) {
  const int gpus = entry.demand->whole_devices;
  if (gpus < cost::kLargeGang) return 0;
  const auto worth = static_cast<std::uint64_t>(run_time / (cost::kWorkWorthAProbe / gpus));
  return std::min(static_cast<int>(std::bit_width(worth)), cost::kMostRoundsOfProbes);
}

bool has_budget(const Cards& cards, Time now) { return cards.history().budget_spent_until <= now; }

void pay_for_extra_probe(Cards& cards, Time now) {
  Time& spent_until = cards.history().budget_spent_until;
  spent_until = std::max(spent_until, now - kBudgetSavedFor) +
                kProbeLength * cost::kProbeBudgetParts / std::max(cards.count(), 1);
}

}  // namespace

int Probes::rounds_before_start(const JobEntry& entry) const {
  return has_budget(cards_, context_.now) ? rounds_earned(entry, entry.job.forecast.percentiles.front()) : 0;
}

// The cards that a probe could have now. The tentative claims of a job that is being placed do not count.
DeviceSet Probes::probeable_cards(NodeId node, std::optional<JobId> being_placed) const {
  const Ledger::Book& book = capacity_.ledger().book(node);
  if (!book.open || book.unlocated > 0) return {};
  DeviceSet cards =
      DeviceSet::first(capacity_.inventory().node(node).spec.gpus) - cards_.taken_on(node).probed;
  for (const ClaimId id : book.claims) {
    const Claim& claim = capacity_.ledger().claim(id);
    const bool tentative = claim.role == Role::owner && claim.job == being_placed;
    if (claim.role != Role::nominated && claim.role != Role::probe && !tentative)
      cards = cards - claim.seat.devices;
  }
  for (const Gate& gate : gates_.on(node)) {
    if (gate.cause != GateCause::slow) cards = cards - gate.devices;
  }
  return cards;
}

// Those of the seat's cards that are due, or have had fewer than `rounds` probes since they were last used.
DeviceSet Probes::cards_to_probe(const Seat& seat, int rounds, std::optional<JobId> being_placed) {
  DeviceSet wanted;
  const NodeHistory& history = cards_.history_of(seat.node);
  for (const int device : seat.devices& DeviceSet::first(static_cast<int>(history.cards.size()))) {
    const CardHistory& card = history.cards[device];
    if (card.due <= context_.now || card.probes_since_use < rounds) wanted.insert(device);
  }
  return wanted.empty() ? wanted : wanted & probeable_cards(seat.node, being_placed);
}

void Probes::start(NodeId node, DeviceSet devices) {
  for (const int device : devices) {
    CardHistory& card = cards_.history_of(node).cards[device];
    if (card.due > context_.now) pay_for_extra_probe(cards_, context_.now);
    card.probe_deadline = context_.now + kProbeTimeout;
    decisions_.emplace_back(Probe{node, device});
  }
  cards_.book_probes(node);
}

void Probes::probe_nominated_seats(const JobEntry& nominee) {
  const int rounds = rounds_before_start(nominee);
  for (const Pod& pod : nominee.job.nomination->pods) {
    const DeviceSet cards = cards_to_probe(pod.seat, rounds);
    if (cards.empty()) continue;
    start(pod.seat.node, cards);
    cards_.look_at(pod.seat.node);
  }
}

// Cards in use are left off the calendar, since their node is looked at when they come free.
void Probes::probe_due_cards(NodeId node) {
  if (!capacity_.inventory().node(node).present) return;
  const std::vector<CardHistory>& cards = cards_.history_of(node).cards;
  DeviceSet due;
  Time next = kNever;
  for (const int device : probeable_cards(node)) {
    if (cards[device].due <= context_.now) {
      due.insert(device);
    } else {
      next = std::min(next, cards[device].due);
    }
  }
  if (!due.empty()) start(node, due);
  for (const int device : cards_.taken_on(node).probed) next = std::min(next, cards[device].probe_deadline);
  if (next == in_calendar_[node.value()]) return;
  calendar_.erase({std::exchange(in_calendar_[node.value()], next), node});
  if (next != kNever) calendar_.emplace(next, node);
}

void Probes::expire_on(NodeId node) {
  for (const int device : cards_.taken_on(node).probed) {
    if (cards_.history_of(node).cards[device].probe_deadline <= context_.now)
      apply({node, device, ProbeResult::inconclusive});
  }
  cards_.look_at(node);
}

void Probes::reset() {
  calendar_.clear();
  in_calendar_.assign(cards_.taken().size(), kNever);
  ledger_is_new_ = true;
}

void Probes::expire() {
  if (!cards_.are_probed()) return;
  Time& spent_until = cards_.history().budget_spent_until;
  if (spent_until == kNever) spent_until = context_.now + context_.settings().probe_every;
  if (std::exchange(ledger_is_new_, false)) {
    for (std::size_t node = 0; node < in_calendar_.size(); ++node) expire_on(NodeId(node));
  }
  for (const auto& [time, node] : calendar_) {
    if (time > context_.now) break;
    expire_on(node);
  }
  for (const NodeId node : capacity_.changed_nodes()) cards_.look_at(node);
}

void Probes::probe_idle_cards() {
  if (!cards_.are_probed()) return;
  for (const JobId id : jobs_.nominees()) {
    if (rounds_before_start(jobs_.at(id)) > 0) probe_nominated_seats(jobs_.at(id));
  }
  std::vector<NodeId> nodes = cards_.take_nodes_to_look_at();
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  for (const NodeId node : nodes) probe_due_cards(node);
}

void Probes::note_vacated(const JobEntry& entry, const Seat& seat) {
  if (!cards_.are_probed() || seat.devices.empty() || !capacity_.inventory().node(seat.node).present) return;
  const Time now = context_.now;
  const Time began = entry.job.attempt->began;
  NodeHistory& history = cards_.history_of(seat.node);
  history.past_pods.push_back({entry.job.id, seat.devices, began, now});
  if (history.past_pods.size() > kPastPodsKept) history.past_pods.pop_front();

  // Only a probe can tell a large gang that its work was void, and the sooner the better.
  // Its pods leave one by one, and either all their cards are probed or none.
  JobId& gang = cards_.history().last_gang_probed;
  const bool check =
      (gang == entry.job.id || has_budget(cards_, now)) && rounds_earned(entry, now - began) > 0;
  if (check) gang = entry.placed > 0 ? entry.job.id : JobId();
  for (const int device : seat.devices& DeviceSet::first(static_cast<int>(history.cards.size()))) {
    CardHistory& card = history.cards[device];
    card.probes_since_use = 0;
    if (!check || card.due <= now) continue;
    card.due = now;
    pay_for_extra_probe(cards_, now);
  }
  cards_.look_at(seat.node);
}

bool Probes::are_running_on(const Placement& placement) const {
  return std::ranges::any_of(placement.pods, [&](const PlacedPod& pod) {
    return !(cards_.taken_on(pod.seat.node).probed & pod.seat.devices).empty();
  });
}

bool Probes::are_due_on(const Placement& placement, const JobEntry& entry) {
  // A job that finds room soon after it arrives never waits for a probe, unless it has evicted others. Probes
  // would add up along a chain of jobs that each come as the last one ends.
  const bool is_prompt = context_.now - entry.job.submitted < cost::kWaitWorthAProbe &&
                         (!entry.has_firm_nomination() || entry.job.submitted == context_.now);
  if (!cards_.are_probed() || is_prompt) return false;

  const int rounds = rounds_before_start(entry);
  return std::ranges::any_of(placement.pods, [&](const PlacedPod& pod) {
    return !cards_to_probe(pod.seat, rounds, entry.job.id).empty();
  });
}

void Probes::ignore(Transaction& transaction, std::span<const Pod> pods) const {
  for (const Pod& pod : pods) {
    const Cards::Taken& taken = cards_.taken_on(pod.seat.node);
    for (const int device : (taken.probed - taken.gated) & pod.seat.devices) {
      if (!transaction.ledger().is_suspended(taken.claims.at(device)))
        transaction.ignore(taken.claims.at(device));
    }
  }
}

}  // namespace quoin::core::inline health
