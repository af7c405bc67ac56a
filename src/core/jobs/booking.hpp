#pragma once

#include "core/state.hpp"

// Turns facts into claims in the ledger.
namespace quoin {

std::shared_ptr<Demand> demand_of(State& state, const JobRequest& request);
std::optional<std::string> why_never_starts(State& state, const JobRequest& request, const Demand& demand);

// Gives the job its demand and its account, claims the seats of its pods and its hold, and files it.
void book(State& state, JobEntry& entry);
void unbook(State& state, JobEntry& entry);
void book_hold(State& state, JobEntry& entry);
void unbook_hold(State& state, JobEntry& entry);
void book(State& state, State::Foreign& foreign);

// Call when a pod takes a seat, which may be just what another has waited for.
void note_arrival(State& state, const PodTies& ties);

// Calls `visit(claim)` for each of the job's placed pods.
template <typename Visit>
void for_each_claim(const JobEntry& entry, Visit&& visit) {
  for (std::size_t rank = 0; rank < entry.claims.size(); ++rank) {
    if (entry.job.attempt->pods[rank].state == PodState::placed) visit(entry.claims[rank]);
  }
}

// These suppose that the claims were gone.
void lift_pods(Transaction& transaction, const JobEntry& entry);
void lift_hold(Transaction& transaction, const JobEntry& entry);

// Does nothing unless the nodes, their sets or the mix have changed, or facts were restored.
void rebuild_indexes_if_stale(State& state);

}  // namespace quoin
