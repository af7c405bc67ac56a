#pragma once

#include <string>
#include <vector>

#include "cli/replay_input.hpp"
#include "report/comparison.hpp"

namespace quoin {

// One way to run the trace, before it has been run.
struct Entrant {
  std::string name;
  Standing standing = Standing::candidate;
  Cluster cluster;
  std::vector<Fault> faults;
  std::vector<std::string> notes;
  bool is_variant = false;
};

Entrant entrant_for(const ReplayInput& input, const std::string& policy);

// From NAME=FILE. Throws InputError.
Entrant variant_entrant(const ReplayInput& input, const std::string& variant);

// A history is as large as the trace, so it is kept only for output that needs more than the figures.
enum class Histories { kept, dropped };

// Runs as many at once as there are cores.
std::vector<Contender> run_entrants(const ReplayInput& input, const std::vector<Entrant>& entrants,
                                    Histories histories);

// All but its contenders.
Comparison empty_comparison(const ReplayFlags& flags, const ReplayInput& input);

}  // namespace quoin
