#pragma once

#include "live/clock.hpp"
#include "server/store.hpp"

namespace quoin::server {

// What keeps a step of the wall clock from harming jobs.

// Carries on the clock of the last server, if that ran since the machine started.
LiveClock stored_clock(const Store& store);
void store_clock(Store& store, const LiveClock& clock);

// When the clock jumps ahead, what is timed from a moment in the past must not take that for time spent.
void move_past_moments(StoredJob& record, Duration jump);

}  // namespace quoin::server
