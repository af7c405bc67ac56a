#pragma once

#include <optional>
#include <vector>

#include "core/lifecycle/lifecycle.hpp"
#include "core/order/line.hpp"

namespace quoin::core::inline nominations {

// A blocked job may be nominated for seats that running jobs are expected to leave, and others are backfilled
// there meanwhile. The nomination moves to whichever seats will be clear soonest, so a wrong forecast costs
// little.

struct ExpectedRoom {
  Time time;
  Placement placement;
};

// Ignores running jobs as they are expected to end, up to `horizon`, until the job can be placed.
std::optional<ExpectedRoom> earliest_room(const View& view, Transaction& transaction, const JobEntry& entry,
                                          Spread spread = Spread::as_needed, Time horizon = kNever);

// Others may run in the nominee's seats until this, when the jobs that it first waited for are expected to
// have ended. After that none may, so however wrong their forecasts, it waits for one round of them at most.
Time backfill_deadline(const View& view, const JobEntry& nominee);

// Ignores the nominations that are not firm, of all the jobs that `precedence` outranks. Returns those jobs.
std::vector<JobId> ignore_outranked(const View& view, Transaction& transaction, Precedence precedence);

// Nominates the job. Any of `outranked` that is nominated for one of the same nodes loses its nomination.
void nominate_in_place_of(const View& view, Lifecycle& lifecycle, JobId job, Nomination nomination,
                          const std::vector<JobId>& outranked);

// Each of these returns whether the job is now nominated.
bool try_to_nominate(const View& view, Lifecycle& lifecycle, const JobEntry& entry, Precedence precedence);
bool try_to_wait_for_tight_block(const View& view, Lifecycle& lifecycle, const JobEntry& entry,
                                 Precedence precedence, const Placement& loose);

// A nomination for seats that have come free elsewhere, if that would bring the job closer to its start.
std::optional<Nomination> better_nomination(const View& view, const JobEntry& entry);

}  // namespace quoin::core::inline nominations
