#include "core/jobs/booking.hpp"

#include <algorithm>
#include <utility>

#include "core/health/cards.hpp"
#include "core/jobs/indexing.hpp"
#include "core/packing/registry.hpp"
#include "core/predict/expectations.hpp"
#include "core/quota/quota.hpp"
#include "core/usage/appetite.hpp"
#include "core/usage/monitor.hpp"
#include "core/windows/bars.hpp"

namespace quoin {
namespace {

// Seats may name nodes that were never reported, and their claims still need a page in the ledger.
void list_nodes_of_seats(State& state, const Job& job) {
  const auto list = [&](const std::vector<Pod>& pods) {
    for (const Pod& pod : pods) state.inventory.entry(pod.seat.node);
  };
  if (job.failed_on) state.inventory.entry(job.failed_on->node);
  if (job.attempt) list(job.attempt->pods);
  if (job.hold) list(job.hold->pods);
  if (job.hold) list(job.hold->fallback);
}

ClaimId claim_seat(State& state, const JobEntry& entry, const Pod& pod, Role role) {
  return state.ledger->add({pod.seat, &entry.demand->groups[pod.group].shape, role, entry.job.id});
}

void book_pods(State& state, JobEntry& entry) {
  entry.claims.clear();
  entry.placed = entry.pending = 0;
  entry.gpus_held = MilliGpus();
  if (!entry.job.attempt) return;
  for (const Pod& pod : entry.job.attempt->pods) {
    ClaimId& claim = entry.claims.emplace_back();
    if (pod.state == PodState::pending) ++entry.pending;
    if (pod.state != PodState::placed) continue;
    claim = claim_seat(state, entry, pod, entry.job.attempt->role);
    ++entry.placed;
    entry.gpus_held += entry.demand->groups[pod.group].shape.gpus();
  }
}

void rebuild_ledger(State& state) {
  const std::vector<JobId> jobs = state.jobs.ids();
  for (const JobId id : jobs) {
    unfile(state, state.jobs.at(id));
    list_nodes_of_seats(state, state.jobs.at(id).job);
  }
  state.holders.clear();
  state.placer.reset();
  ++state.openings;
  state.inventory.reindex();
  state.ledger.emplace(state.inventory, Ledger::Outages::respected);
  state.demands.emplace(state.inventory, state.settings(), state.traits);
  book_all_cards(state);
  for (auto& [id, foreign] : state.foreign) book(state, foreign);
  for (const JobId id : jobs) book(state, state.jobs.at(id));
  state.inventory.forget_unused_node_sets();
}

void follow_node_sets(State& state) {
  ++state.openings;
  const std::set<const Demand*> turned = state.demands->follow_node_sets(state.changed_node_sets);
  if (turned.empty()) return;
  for (const JobId id : state.jobs.ids()) {
    JobEntry& entry = state.jobs.at(id);
    if (!turned.contains(entry.demand.get())) continue;
    unbook(state, entry);
    book(state, entry);
  }
}

// The next pass gives up the holds on the nodes that this notes.
void note_holds_outside_their_sets(State& state) {
  for (const JobId id : state.holders) {
    for (const ClaimId held : state.jobs.at(id).hold_claims) {
      const Claim& claim = state.ledger->claim(held);
      if (claim.shape->ties && !claim.shape->ties->allows(claim.seat.node))
        state.changed_nodes.push_back(claim.seat.node);
    }
  }
}

}  // namespace

std::shared_ptr<Demand> demand_of(State& state, const JobRequest& request) {
  const NodeNames* nodes = nullptr;
  if (state.accounts.is_declared(request.queue)) {
    const Account& queue = *state.accounts.of_user(request.queue, request.user).parent;
    if (queue.nodes) nodes = &*queue.nodes;
  }
  return state.demands->demand_for(request, nodes);
}

std::optional<std::string> why_never_starts(State& state, const JobRequest& request, const Demand& demand) {
  auto refusal = why_queue_refuses(state.accounts, request, demand.gpus);
  return refusal ? refusal : demand.never;
}

void book(State& state, JobEntry& entry) {
  const JobRequest& request = entry.request();
  entry.demand = entry.job.learned_needs.empty()
                     ? nullptr
                     : demand_of(state, with_needs(request, entry.job.learned_needs, state.inventory));
  // A job must still run if what it uses could never be reserved.
  if (!entry.demand || entry.demand->never) entry.demand = demand_of(state, request);
  entry.user = &state.accounts.of_user(request.queue, request.user);
  entry.lane_user = state.accounts.has_quotas() ? entry.user : &state.accounts.of_user(request.queue, "");
  entry.time_limit = request.time_limit ? request.time_limit : entry.user->parent->spec.default_time_limit;
  entry.unbarred = entry.demand;
  narrow_demand(state, entry);
  entry.never = why_never_starts(state, request, *entry.demand);
  if (entry.job.forecast == Forecast()) entry.job.forecast = forecast_for(state, entry);
  if (entry.never && entry.job.hold) {
    entry.job.hold.reset();
    state.decisions.emplace_back(Amend{entry.job.id});
  }
  book_pods(state, entry);
  book_hold(state, entry);
  refile(state, entry);
  if (!entry.job.attempt) return;
  reassess_usage(state, entry);
  // After a restart nothing is known of its owners' use, so a guest has no claim to stay beside them.
  if (entry.job.attempt->role == Role::guest)
    state.usage.guests_to_check.insert(entry.job.attempt->pods.front().seat.node);
}

void unbook(State& state, JobEntry& entry) {
  unfile(state, entry);
  unbook_hold(state, entry);
  for_each_claim(entry, [&](ClaimId claim) { state.ledger->remove(claim); });
}

void book_hold(State& state, JobEntry& entry) {
  entry.hold_claims.clear();
  if (!entry.job.hold) return;
  for (const auto* pods : {&entry.job.hold->pods, &entry.job.hold->fallback}) {
    for (const Pod& pod : *pods) entry.hold_claims.push_back(claim_seat(state, entry, pod, Role::hold));
  }
  state.holders.insert(entry.job.id);
}

void unbook_hold(State& state, JobEntry& entry) {
  if (entry.hold_claims.empty()) return;
  for (const ClaimId claim : std::exchange(entry.hold_claims, {})) state.ledger->remove(claim);
  state.holders.erase(entry.job.id);
  ++state.openings;
}

void book(State& state, State::Foreign& foreign) {
  PodShape stated = foreign.report.shape;
  stated.ties.node_set.clear();
  stated.cpus = stated.cpus.value_or(MilliCpus());
  stated.memory = stated.memory.value_or(Bytes());
  foreign.shape = state.demands->shape_of(stated);
  foreign.claim =
      state.ledger->add({.seat = foreign.report.seat, .shape = &foreign.shape, .role = Role::foreign});
}

void note_arrival(State& state, const PodTies& ties) {
  const auto is_sought = [&](const std::string& mark) { return state.demands->is_sought(mark); };
  if (state.indexes_are_stale || std::ranges::none_of(ties.marks, is_sought)) return;
  ++state.openings;
  ++state.sought_arrivals;
}

void lift_pods(Transaction& transaction, const JobEntry& entry) {
  for_each_claim(entry, [&](ClaimId claim) { transaction.lift(claim); });
}

void lift_hold(Transaction& transaction, const JobEntry& entry) {
  for (const ClaimId claim : entry.hold_claims) transaction.lift(claim);
}

void rebuild_indexes_if_stale(State& state) {
  const bool sets_changed = !state.changed_node_sets.empty();
  // Windows have made narrower copies of demands, which only a rebuild renews.
  if (std::exchange(state.indexes_are_stale, false) || (sets_changed && !state.windows.empty())) {
    rebuild_ledger(state);
  } else if (sets_changed) {
    follow_node_sets(state);
  }
  if (sets_changed) {
    note_holds_outside_their_sets(state);
    state.changed_node_sets.clear();
  }
  if (state.placer) return;
  state.placer.emplace(make_seat_chooser(state.settings().placer, state.inventory, *state.demands, state.mix),
                       state.settings().topology);
}

}  // namespace quoin
