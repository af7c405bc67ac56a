#pragma once

#include <string>

#include "model/explanation.hpp"

namespace quoin::inline words {

// Why the job does not fit now.
std::string describe_shortage(const Shortage& shortage);
// Why it would not fit even in the empty cluster.
std::string describe_misfit(const Shortage& shortage);
// " (as limited by anti-affinity)" and the like, or nothing.
std::string describe_limits(AffinityLimits limits);

}  // namespace quoin::inline words
