#pragma once

#include <map>
#include <optional>
#include <string>

#include "codec/codec.hpp"
#include "kube/shadow/use_curve.hpp"

namespace quoin::kube::inline shadow {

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
