#pragma once

#include "support/world.hpp"

namespace quoin {

// Each pod starts in its node set, and meets its pod affinity, and the anti-affinity that it has or that
// other pods have to it.
void check_start_against_affinity(const World& world, Time now, const Start& start);

}  // namespace quoin
