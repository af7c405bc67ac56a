#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "model/event.hpp"

namespace quoin::inline workload {

// A pod of the packing benchmark, which arrives and never leaves.
struct ListedPod {
  std::string name;
  std::shared_ptr<const JobRequest> request;  // Of one pod. Shared between pods that ask for the same.

  [[nodiscard]] const PodShape& shape() const { return request->groups.front().shape; }
};

using PodList = std::vector<ListedPod>;

// How often each request occurs. Sorted by request, so it says nothing about the order of the pods.
std::vector<MixEntry> mix_of(const PodList& pods);

// FGD's protocol: shuffles the pods, then appends random copies or drops random pods until they ask for about
// `target`. Throws InputError if they never would.
PodList inflate(const PodList& pods, MilliGpus target, Random& random);

}  // namespace quoin::inline workload
