#pragma once

#include "support/world.hpp"

// Holds decisions to the windows in force.
namespace quoin {

// Whether a window asks for this job, which resumes, to be told to stop by now.
bool must_leave_for_window(const World& world, Time now, const World::Work& work);

void check_start_against_windows(const World& world, Time now, const Start& start);
void check_windows_are_cleared(const World& world, Time now);

}  // namespace quoin
