#pragma once

#include "server/routes/route.hpp"

// Who is calling, and whether they may.
namespace quoin {

// These throw Refused.
Caller identify_caller(Site& site, const Peer& peer, const HttpRequest& request);
void require_clearance(const Caller& caller, Clearance needed);

}  // namespace quoin
