#pragma once

#include <optional>
#include <string_view>

#include "base/error.hpp"
#include "codec/fields_fwd.hpp"
#include "model/ids.hpp"

namespace quoin::inline api {

constexpr int kMostArrayTasks = 2'000;

struct ArrayIndices {
  int first = 0;
  int step = 1;
  int count = 1;
  int limit = 0;  // On the tasks that run at once. 0: none.

  bool operator==(const ArrayIndices&) const = default;
};

// FIRST-LAST[:STEP][%LIMIT]
Result<ArrayIndices> parse_array_indices(std::string_view text);

struct ArrayView {
  JobId id;
  int size = 0;
  int running = 0;
  int waiting = 0;
  int held = 0;  // Of those that wait.
  // Once every task is over: how many did not finish, and the status of the first of those, or 0.
  std::optional<int> unfinished;
  std::optional<int> exit_status;
};

void map_fields(Fields& field, ArrayView& array);

}  // namespace quoin::inline api
