#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/job.hpp"

// From a gang's pods, as they are now, to the facts of its job.
namespace quoin::kube {

struct GangPod {
  std::string uid;  // Empty for the seat that is kept for a failed member's replacement.
  PodShape shape;
  std::optional<Seat> seat;
  bool essential = false;
  Time created;
  Time seated;
};

struct GangFacts {
  Job job;
  std::vector<std::string> uids;  // By rank.
};

// `job` is what the engine has so far, or a new one with only its id. Pods of one shape make a group, and the
// minimum is made up of those that are seated, then the essential ones, then the oldest.
GangFacts facts_of_gang(Job job, JobRequest request, std::vector<GangPod> pods, int minimum);

}  // namespace quoin::kube
