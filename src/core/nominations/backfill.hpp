// Who may use what is kept for a nominee.

#pragma once

#include <vector>

#include "core/order/order_key.hpp"

namespace quoin::core::inline nominations {

// Whether the job may take the nominee's seats, or its room under a limit. It may if it outranks the nominee,
// would yield to it, is all but sure to leave in time, or gains more than it is expected to cost the nominee.
bool may_pass(const View& view, const JobEntry& entry, Precedence precedence, const JobEntry& nominee);

// Whether both are nominated for backfill, and `one` was so first.
bool is_senior(const JobEntry& one, const JobEntry& other);

// Ignores the seats of the nominees that the job may pass.
struct Passed {
  std::size_t nominees = 0;
  bool all = true;     // Of those whose nominations are not firm.
  Duration longest{};  // A job like it that needs no longer than this might pass more.
  Fingerprint which;
};
Passed pass_nominees(const View& view, Transaction& transaction, const JobEntry& entry,
                     Precedence precedence);

// The nominee that would lack room under a limit if this job started now, and that it may not pass.
const JobEntry* nominee_under_shared_limit(const View& view, const JobEntry& entry, Precedence precedence);

}  // namespace quoin::core::inline nominations
