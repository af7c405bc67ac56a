#pragma once

#include <cstdint>
#include <ostream>
#include <span>

#include "model/cluster.hpp"
#include "workload/faults.hpp"
#include "workload/trace.hpp"

namespace quoin::inline workload {

struct GeneratorOptions {
  std::uint64_t seed = 1;
  int nodes = 32;
  int jobs = 5000;
  double load = 0.85;  // GPU time asked for, over what the cluster has while jobs arrive.
};

struct Generated {
  Cluster cluster;
  Trace trace;
};

// Makes up a cluster, and jobs that all fit it. The same options give the same result on any machine.
Generated generate(const GeneratorOptions& options);

// Likewise, with jobs that do not use all that they hold, or use more than they ask for.
Generated generate_mixed(const GeneratorOptions& options);
// About 12 days, with more work than fits unless idle GPUs are put to use.
constexpr GeneratorOptions kMixedDefaults{.nodes = 64, .jobs = 30'000, .load = 1.3};

// Makes up the faults that strike before `end`, in order. Every node must have a GPU.
std::vector<Fault> generate_faults(std::span<const NodeSpec> nodes, Time end, std::uint64_t seed);

void write_drawn_faults(std::ostream& out, std::span<const Fault> faults, std::span<const NodeSpec> nodes);

}  // namespace quoin::inline workload
