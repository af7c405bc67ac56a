#pragma once

#include <sys/types.h>

#include <string_view>

namespace quoin {

double cpu_seconds_of(pid_t pid);
// `field` is one of /proc/PID/status, such as "VmRSS:".
double memory_bytes_of(pid_t pid, std::string_view field);

}  // namespace quoin
