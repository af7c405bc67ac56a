#pragma once

#include <optional>
#include <vector>

#include "core/view/view.hpp"

namespace quoin::core::inline order {

// Small jobs could keep an account at its limit for ever. So those under that limit wait behind a job that it
// blocks, if that job has a higher priority or is overdue and older.
class StarvationGuard {
 public:
  explicit StarvationGuard(const View& view);

  // The blocked job that this one must wait behind.
  [[nodiscard]] std::optional<JobId> ahead_of(const Ticket& ticket) const;

 private:
  std::vector<std::pair<Ticket, QuotaBlock>> blocked_;
};

}  // namespace quoin::core::inline order
