#pragma once

#include <string>
#include <vector>

#include "cli/replay_input.hpp"
#include "report/comparison.hpp"

namespace quoin::cli {

// One way to run the trace, before it has been run.
struct ReplayPlan {
  std::string name;
  ComparisonRole role = ComparisonRole::candidate;
  Cluster cluster;
  std::vector<Fault> faults;
  std::vector<std::string> notes;
  bool is_variant = false;
};

ReplayPlan replay_plan_for(const ReplayInput& input, const std::string& policy);

// From NAME=FILE. Throws InputError.
ReplayPlan variant_replay_plan(const ReplayInput& input, const std::string& variant);

// A history is as large as the trace, so its jobs and attempts are kept only for output that needs them.
enum class Histories { kept, dropped };

// Runs as many at once as there are cores.
std::vector<PolicyRun> run_planned_replays(const ReplayInput& input, const std::vector<ReplayPlan>& plans,
                                           Histories histories);

// All but its runs.
Comparison empty_comparison(const ReplayFlags& flags, const ReplayInput& input);

}  // namespace quoin::cli
