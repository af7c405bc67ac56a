#pragma once

#include "support/world.hpp"

namespace quoin {

// Each pod starts in its node set, near what it seeks, and away from any pod that it avoids or that avoids
// it.
void check_start_against_ties(const World& world, Time now, const Start& start);

}  // namespace quoin
