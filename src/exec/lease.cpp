#include "exec/lease.hpp"

#include <fmt/core.h>

#include <ctime>
#include <sstream>

#include "exec/process.hpp"

namespace quoin::inline exec {

Duration machine_uptime() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return std::chrono::floor<Duration>(now.tv_sec * 1s + now.tv_nsec * 1ns);
}

void record_contact(const Path& contact_file, Duration asked_at) {
  replace_file(contact_file, fmt::format("{} {}\n", asked_at.count(), this_boot()));
}

std::optional<Duration> Lease::end() const {
  std::istringstream words(read_file(contact_file).value_or(""));
  Duration::rep asked_at = 0;
  std::string boot;
  if (!(words >> asked_at >> boot) || boot != this_boot()) return std::nullopt;
  return Duration(asked_at) + length;
}

}  // namespace quoin::inline exec
