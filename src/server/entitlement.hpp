#pragma once

#include "model/cluster.hpp"
#include "model/request.hpp"
#include "server/routes/route.hpp"

namespace quoin::server {

// Refuses a request by which the caller would pose as another, or gain at the others' cost. Throws Refused or
// InputError.
void check_entitlement(const Caller& caller, const JobRequest& request, const LaunchSpec& launch,
                       const Rules& rules);

std::string account_to_run_as(const Caller& caller, const std::string& user, const NodeRegistry& nodes);

}  // namespace quoin::server
