#include "core/pass/pass.hpp"

#include <utility>

#include "core/health/gates.hpp"
#include "core/health/probes.hpp"
#include "core/jobs/lifecycle.hpp"
#include "core/pass/admission.hpp"
#include "core/preempt/preemption.hpp"
#include "core/usage/lending.hpp"
#include "core/windows/edges.hpp"

namespace quoin {
namespace {

// A hold given up late in the line may leave room for a job earlier in it. Two more looks settle nearly all
// that.
constexpr int kMostRounds = 3;

// Stops the jobs on nodes that went down, and gives up the holds on nodes that changed in any way.
void react_to_changed_nodes(State& state) {
  std::set<JobId> struck;
  std::set<JobId> holders;
  for (const NodeId node : std::exchange(state.changed_nodes, {})) {
    const bool down = state.inventory.node(node).state == NodeState::down;
    for (const ClaimId id : state.ledger->book(node).claims) {
      const Claim& claim = state.ledger->claim(id);
      if (claim.role == Role::hold) holders.insert(claim.job);
      if (down && (claim.role == Role::owner || claim.role == Role::guest)) struck.insert(claim.job);
    }
  }
  for (const JobId job : holders) set_hold(state, state.jobs.at(job), std::nullopt);
  for (const JobId job : struck) stop(state, state.jobs.at(job), StopCause::node_fault);
}

void attend_to_due_jobs(State& state) {
  while (state.alarms.first_time() <= state.now) ring_alarm(state, state.jobs.at(state.alarms.first_job()));
  while (state.reviews.first_time() <= state.now) {
    JobEntry& entry = state.jobs.at(state.reviews.first_job());
    if (!entry.job.attempt) {
      review(state, entry);
    } else {
      look_for_tighter_block_later(state, entry);
      try_to_tighten(state, entry);
    }
  }
}

}  // namespace

void run_pass(State& state) {
  stop_jobs_behind_gates(state);
  expire_probes(state);
  react_to_changed_nodes(state);
  cross_window_edges(state);
  attend_to_due_jobs(state);
  act_on_usage(state);
  for (int round = 0; round < kMostRounds;) {
    const std::uint64_t before = state.openings;
    const std::uint64_t arrivals = state.sought_arrivals;
    admit_waiting_jobs(state);
    state.openings_at_last_pass = state.openings;
    if (state.openings == before) break;
    // A chain of pods that seek each other may be of any length, and each such round starts one.
    if (state.sought_arrivals == arrivals) ++round;
  }
  probe_idle_cards(state);
}

}  // namespace quoin
