#pragma once

#include <string_view>

#include "model/request.hpp"

namespace quoin::inline workload {

// The column for a job's GPUs as a whole, where `gpus` is for each pod.
constexpr std::string_view kTotalGpusColumn = "total_gpus";

// Makes the request `pods` pods that share `total` GPUs as evenly as they can, the larger pods first.
inline void split_gpus(JobRequest& request, int total, int pods) {
  const PodShape shape = request.groups.front().shape;
  request.groups.clear();
  const auto add_group = [&](int count, int gpus) {
    if (count == 0) return;
    request.groups.push_back({.shape = shape, .count = count, .minimum = count});
    request.groups.back().shape.gpus = whole_gpus(gpus);
  };
  add_group(total % pods, total / pods + 1);
  add_group(pods - total % pods, total / pods);
}

}  // namespace quoin::inline workload
