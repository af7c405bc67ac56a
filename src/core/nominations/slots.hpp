#pragma once

#include <optional>

#include "core/lifecycle/lifecycle.hpp"
#include "core/nominations/backfill.hpp"
#include "core/plan/plan.hpp"

namespace quoin::core::inline nominations {

// Whether the job's plans must keep clear of the nominee.
bool must_respect(const View& view, const JobEntry& entry, Precedence precedence, const JobEntry& nominee);

// The job's earliest slot, beside the nominees that it must respect.
std::optional<Slot> earliest_slot(const View& view, const JobEntry& entry, Precedence precedence,
                                  Plan::Search search = {});

// Nominates the job. A job that it outranks loses its nomination for any of the same nodes, unless that is
// firm.
void nominate_in_place_of_others(const View& view, Lifecycle& lifecycle, JobId job, Precedence precedence,
                                 Nomination nomination);

// Returns whether the job is now nominated.
bool try_to_wait_for_tight_block(const View& view, Lifecycle& lifecycle, const JobEntry& entry,
                                 Precedence precedence, const Placement& loose);

}  // namespace quoin::core::inline nominations
