#pragma once

#include <array>
#include <span>
#include <string_view>

#include "workload/trace.hpp"

namespace quoin {

// A real history, and two sizes of cluster on which its jobs have to queue.
struct PublicHistory {
  std::string_view name;
  std::string_view file;
  std::array<int, 2> nodes{};
  int node_gpus = 8;
  bool chose_constants = false;

  // Its columns. Those that are empty are not read.
  std::string_view submit = "submit_time";
  std::string_view duration;
  std::string_view size;
  std::string_view user;
  std::string_view time_limit;
  std::string_view tenant;  // Only the rows that have the history's name here are kept.
  double submits_a_second = 1;
  int size_a_gpu = 1;  // Smaller jobs are left out.
};

std::span<const PublicHistory> public_histories();

// A job that is larger than a node takes whole nodes. Throws MissingData.
Trace read_history(const PublicHistory& history);

}  // namespace quoin
