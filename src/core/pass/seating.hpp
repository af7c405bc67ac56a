#pragma once

#include "core/order/line.hpp"

namespace quoin {

struct Seating {
  enum class Outcome { started, holding_out, no_room };

  Outcome outcome = Outcome::no_room;
  // With no room: a job like it that needs no longer than this might still be backfilled.
  Duration backfill_window{};
};

// Starts the job's gang if there is room, in reserved seats too where that is allowed.
Seating try_to_start(State& state, JobEntry& entry, Precedence precedence);

// Starts all the pods that a running gang lacks of its minimum, or none.
bool try_to_complete_gang(State& state, JobEntry& entry);

// Starts one more pod of a job that is placed pod by pod, or has room to grow.
bool try_to_start_one_pod(State& state, JobEntry& entry);

}  // namespace quoin
