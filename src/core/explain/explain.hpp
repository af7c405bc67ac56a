#pragma once

#include <map>
#include <optional>

#include "core/view/view.hpp"

namespace quoin::core::inline explain {

// Says why jobs wait, and when they should start.
class JobExplainer {
 public:
  explicit JobExplainer(const View& view) : view_(view) {}

  Explanation explain(const JobEntry& entry);
  void forget_estimates() { starts_.reset(); }  // Call after any change.

 private:
  const View& view_;
  std::optional<std::map<JobId, Time>> starts_;
};

}  // namespace quoin::core::inline explain
