#pragma once

#include <string>

#include "server/controller.hpp"

namespace quoin {

// One line of JSON. It has neither the job's command nor its environment, which may hold secrets.
std::string hook_event(const JobNotice& notice, const StoredJob& record, Time now);

}  // namespace quoin
