#pragma once

#include <span>

#include "core/state.hpp"

// Every change to the gates.
namespace quoin {

std::span<const Gate> gates_of(const State& state, NodeId node);

// False if the node already has such a gate, or the breaker of `source` is open.
bool raise_gate(State& state, Gate gate, int source);
void lift_slow_gate(State& state, NodeId node, int device);
void lift_gates_of_check(State& state, NodeId node, std::string_view check);
void restore_gate(State& state, Gate gate);
void note_repair(State& state, NodeId node);

void stop_jobs_behind_gates(State& state);

}  // namespace quoin
