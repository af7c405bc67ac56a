#include "bench/process_cost.hpp"

#include <fmt/core.h>

#include <ctime>
#include <stdexcept>

#include "exec/posix.hpp"

namespace quoin {

double cpu_seconds_of(pid_t pid) {
  clockid_t clock{};
  timespec spent{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &spent) != 0)
    throw std::runtime_error("cannot read a process's CPU time");
  return static_cast<double>(spent.tv_sec) + static_cast<double>(spent.tv_nsec) / 1e9;
}

double memory_bytes_of(pid_t pid, std::string_view field) {
  const std::string status = read_file(fmt::format("/proc/{}/status", pid)).value();
  return std::stod(status.substr(status.find(field) + field.size())) * 1024;
}

}  // namespace quoin
