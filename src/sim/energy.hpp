#pragma once

#include "model/cluster.hpp"
#include "sim/history.hpp"
#include "workload/trace.hpp"

namespace quoin::sim {

// What the power model says that the cluster drew over the replay's window.
double modelled_energy_kwh(const Trace& trace, const Cluster& cluster, const History& history);

}  // namespace quoin::sim
