#pragma once

#include <span>

#include "base/random.hpp"
#include "workload/generator.hpp"

// What the generators have in common. None calls libm, whose last digit differs between machines, and each
// draw has a statement of its own, because compilers evaluate arguments in different orders.
namespace quoin::inline workload {

constexpr int kSyntheticNodeGpus = 8;
constexpr int kNodesPerRack = 8;

// In whole seconds, and at least one.
Duration scaled(Duration span, double factor);

// Its median is 1, and its tail is a power law that ends near `widest`.
double heavy_tailed(Random& random, double widest);

struct CurvePoint {
  double percentile = 0;
  double value = 0;
};
// From the part of a distribution between its first and last point, with straight lines between them.
double draw_from(std::span<const CurvePoint> curve, Random& random);

// People ask for a round figure, several times what they need.
Duration loose_limit(Duration typical, Random& random);

Cluster synthetic_cluster(int nodes);

// Spreads the jobs over the time in which their work makes up the wanted load, sorts them and numbers them.
// `bursts` says how many in a row arrive together.
void draw_arrivals(std::vector<TraceJob>& jobs, const std::vector<int>& bursts,
                   const GeneratorOptions& options, Random& random);

}  // namespace quoin::inline workload
