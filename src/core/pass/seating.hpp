#pragma once

#include <optional>

#include "core/order/line.hpp"

namespace quoin::core::inline pass {

// Finds seats for a waiting job's gang. They are claimed in the transaction, and nothing else is changed.

// Free seats, or those that it is nominated for.
std::optional<Placement> place_without_backfill(const View& view, Transaction& transaction,
                                                const JobEntry& entry);

struct Backfilling {
  std::optional<Placement> placement;
  Duration longest{};  // With no placement: a job like it that needs no longer than this might have one.
};

// The seats of the nominees that it outranks, would yield to, or is expected to have left in time.
Backfilling place_by_backfill(const View& view, Transaction& transaction, const JobEntry& entry,
                              Precedence precedence);

// Claims the seats of a placement that has been rolled back.
void claim_again(Transaction& transaction, const JobEntry& entry, Placement& placement);

}  // namespace quoin::core::inline pass
