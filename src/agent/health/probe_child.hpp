#pragma once

#include <stop_token>
#include <string>

#include "base/time.hpp"
#include "gpu/probe.hpp"

namespace quoin::agent::inline health {

// Runs `quoin probe` on one card, and blocks. A child that dies or is late is inconclusive.
ProbeReport probe_in_child(const std::string& uuid, Duration timeout, const std::stop_token& stop = {});

}  // namespace quoin::agent::inline health
