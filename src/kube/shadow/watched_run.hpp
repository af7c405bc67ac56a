#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "codec/codec.hpp"
#include "workload/trace.hpp"

namespace quoin::kube::inline shadow {

// How busy a job has kept its GPUs, in a bounded number of steps however long it runs.
struct UseCurve {
  static constexpr std::size_t kMostSteps = 48;

  struct Step {
    Time until;
    MilliGpus level;
  };

  std::vector<Step> steps;  // The first reaches back without limit.

  // It was this busy from the end of the last step until then.
  void extend(Time until, MilliGpus level);
  // Empty if it was fully busy throughout.
  [[nodiscard]] std::vector<UsagePhase> phases(Time start, Time end) const;
};

// A gang's GPU pods, from when the first is bound until none is left. It makes one row of a trace.
struct WatchedRun {
  struct Member {
    Time created;
    Time bound;
    std::optional<Time> ended;
    MilliGpus gpus;
    MilliCpus cpus;
    Bytes memory;
    std::optional<MilliGpus> level;  // The latest reading. It is not stored, since it goes stale.
  };

  std::map<std::string, std::string> request;  // By the names of a trace's columns.
  int minimum = 1;
  std::map<std::string, Member> members;  // By uid.
  UseCurve use;
  std::optional<Bytes> gpu_memory_used;

  // Extends `use` by its busiest pod. One that has no reading counts as busy, so no gain is made up.
  void sample(Time now);
  // Takes out the members that have ended, as a run of their own.
  [[nodiscard]] WatchedRun split_off_ended();

  [[nodiscard]] static std::string header();
  // Members that still run are taken to end now.
  [[nodiscard]] std::string row(Time now) const;
};

void map_fields(Fields& field, WatchedRun& run);

}  // namespace quoin::kube::inline shadow
