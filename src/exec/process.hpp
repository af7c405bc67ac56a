#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "exec/posix.hpp"

namespace quoin::inline exec {

// Names one process for all time. A pid alone is reused, and start times repeat after a reboot.
struct ProcessId {
  std::string boot;
  pid_t pid = 0;
  std::int64_t start_ticks = 0;

  bool operator==(const ProcessId&) const = default;
};

struct ProcessEntry {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  pid_t session = 0;
  std::int64_t start_ticks = 0;
  bool exited = false;  // It only waits to be reaped.
  Duration cpu_time{};  // With that of the children that it has reaped.
  Bytes resident;
};

std::optional<ProcessEntry> read_process_entry(pid_t pid);
// What a process does with signals. All is false for one that has gone.
struct SignalState {
  std::uint64_t handled = 0;  // Caught, or blocked to be waited for.
  std::uint64_t ignored = 0;
  bool is_paused = false;
  bool has_pending = false;  // Other than a pause, or news of a child.

  [[nodiscard]] bool handles(int signal) const { return (handled >> (signal - 1) & 1) != 0; }
  [[nodiscard]] bool ignores(int signal) const { return (ignored >> (signal - 1) & 1) != 0; }
};

SignalState read_signal_state(pid_t pid);

const std::string& this_boot();

// Works until the process is reaped, so always for oneself and one's children.
ProcessId identify(pid_t pid);
bool is_running(const ProcessId& process);
void send_signal(const ProcessId& process, int signal);  // Does nothing if it has exited.

// Becomes readable when the process exits. Not open if it has already, or the kernel has no pidfds.
FileDescriptor exit_notifier(const ProcessId& process);

std::vector<ProcessEntry> descendants_of(pid_t ancestor);

// This user's processes whose arguments start with these, by the argument that comes next.
std::map<std::string, ProcessId> own_processes_run_as(const std::vector<std::string>& arguments);

// A supervisor puts its token in its program's environment, where it is inherited even by a process that
// leaves the session.
constexpr const char* kPodTokenVariable = "QUOIN_POD_TOKEN";
std::string token_of(const ProcessId& supervisor);
// What still runs in the session of a supervisor that has exited, or carries its token.
std::vector<ProcessEntry> survivors_of(const ProcessId& supervisor);

}  // namespace quoin::inline exec
