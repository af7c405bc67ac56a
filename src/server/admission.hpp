#pragma once

#include "api/messages.hpp"
#include "server/routes/route.hpp"

// What may be submitted.
namespace quoin::server {

// These throw InputError.
JobRequest read_request(const Submission& submission, const Caller& caller);
void check_launch(const LaunchSpec& launch);

}  // namespace quoin::server
