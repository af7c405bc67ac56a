#pragma once

#include "support/world.hpp"

// Checks decisions against the reservations in force.
namespace quoin {

// Whether a reservation asks for this job, which resumes, to be told to stop by now.
bool must_leave_for_reservation(const World& world, Time now, const World::Work& work);

void check_start_against_reservations(const World& world, Time now, const Start& start);
void check_reservations_are_cleared(const World& world, Time now);

}  // namespace quoin
