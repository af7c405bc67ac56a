#pragma once

#include <string>

#include "live/job_notice.hpp"
#include "live/job_status.hpp"

namespace quoin::server {

// One line of JSON. It has neither the job's command nor its environment, which may hold secrets.
std::string hook_event(const JobNotice& notice, const JobStatus& status, Time now);

}  // namespace quoin::server
