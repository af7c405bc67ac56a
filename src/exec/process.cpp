#include "exec/process.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstdlib>
#include <map>
#include <stdexcept>

#include "base/text.hpp"

namespace quoin::inline exec {
namespace {

std::vector<ProcessEntry> all_processes() {
  std::vector<ProcessEntry> entries;
  for (const auto& file : std::filesystem::directory_iterator("/proc")) {
    const std::string name = file.path().filename();
    pid_t pid = 0;
    if (std::from_chars(name.data(), name.data() + name.size(), pid).ec != std::errc()) continue;
    if (const auto entry = read_process_entry(pid)) entries.push_back(*entry);
  }
  return entries;
}

bool started_with_variable(pid_t pid, const std::string& assignment) {
  const std::string variables = '\0' + read_file(fmt::format("/proc/{}/environ", pid)).value_or("");
  return variables.find('\0' + assignment + '\0') != std::string::npos;
}

}  // namespace

std::optional<ProcessEntry> read_process_entry(pid_t pid) {
  // Numbered as in proc(5). The name before `state` may itself hold spaces and brackets.
  enum Field : std::size_t {
    state = 3,
    ppid,
    pgrp,
    session,
    utime = 14,
    stime,
    cutime,
    cstime,
    starttime = 22,
    rss = 24
  };
  const std::string stat = read_file(fmt::format("/proc/{}/stat", pid)).value_or("");
  const auto words = split_list(std::string_view(stat).substr(stat.rfind(')') + 1), " ");
  if (words.size() <= rss - state) return std::nullopt;
  const auto field = [&](Field number) {
    return std::strtoll(std::string(words[number - state]).c_str(), nullptr, 10);
  };
  const std::int64_t ticks = field(utime) + field(stime) + field(cutime) + field(cstime);
  return ProcessEntry{.pid = pid,
                      .parent = static_cast<pid_t>(field(ppid)),
                      .group = static_cast<pid_t>(field(pgrp)),
                      .session = static_cast<pid_t>(field(session)),
                      .start_ticks = field(starttime),
                      .exited = words.front() == "Z" || words.front() == "X",
                      .cpu_time = Duration(1s) * ticks / sysconf(_SC_CLK_TCK),
                      .resident = Bytes(field(rss) * sysconf(_SC_PAGESIZE))};
}

SignalState read_signal_state(pid_t pid) {
  const std::string status = read_file(fmt::format("/proc/{}/status", pid)).value_or("");
  const auto mask = [&](std::string_view label) -> std::uint64_t {
    const std::size_t at = status.find(label);
    return at == std::string::npos ? 0 : std::strtoull(status.c_str() + at + label.size(), nullptr, 16);
  };
  constexpr std::uint64_t kNoRequest = 1U << (SIGSTOP - 1) | 1U << (SIGCHLD - 1) | 1U << (SIGCONT - 1);
  return {.handled = mask("\nSigCgt:") | mask("\nSigBlk:"),
          .ignored = mask("\nSigIgn:"),
          .is_paused = status.find("\nState:\tT") != std::string::npos,
          .has_pending = (mask("\nShdPnd:") & ~kNoRequest) != 0};
}

const std::string& this_boot() {
  constexpr std::size_t kUuidLength = 36;
  static const std::string boot = read_file("/proc/sys/kernel/random/boot_id", 0, kUuidLength).value_or("");
  return boot;
}

ProcessId identify(pid_t pid) {
  const auto entry = read_process_entry(pid);
  if (!entry) throw std::runtime_error(fmt::format("cannot read /proc/{}/stat", pid));
  return {.boot = this_boot(), .pid = pid, .start_ticks = entry->start_ticks};
}

bool is_running(const ProcessId& process) {
  if (process.boot != this_boot()) return false;
  const auto entry = read_process_entry(process.pid);
  return entry && entry->start_ticks == process.start_ticks && !entry->exited;
}

void send_signal(const ProcessId& process, int signal) {
  if (is_running(process)) kill(process.pid, signal);
}

FileDescriptor exit_notifier(const ProcessId& process) {
  FileDescriptor notifier(static_cast<int>(syscall(SYS_pidfd_open, process.pid, 0)));
  // Checked after opening, so that the descriptor cannot be of a later process with the same pid.
  return FileDescriptor(is_running(process) ? notifier.release() : -1);
}

std::vector<ProcessEntry> descendants_of(pid_t ancestor) {
  std::map<pid_t, std::vector<ProcessEntry>> children;
  for (const ProcessEntry& entry : all_processes()) children[entry.parent].push_back(entry);
  std::vector<ProcessEntry> found = std::move(children[ancestor]);
  for (std::size_t next = 0; next < found.size(); ++next) {
    const std::vector<ProcessEntry> more = std::move(children[found[next].pid]);
    found.insert(found.end(), more.begin(), more.end());
  }
  return found;
}

std::map<std::string, ProcessId> own_processes_run_as(const std::vector<std::string>& arguments) {
  std::string start;
  for (const std::string& argument : arguments) start += argument + '\0';
  std::map<std::string, ProcessId> found;
  for (const ProcessEntry& entry : all_processes()) {
    const Path folder = fmt::format("/proc/{}", entry.pid);
    struct stat owner{};
    // What such a process forks has its arguments too, but leads no session.
    if (entry.session != entry.pid || stat(folder.c_str(), &owner) != 0 || owner.st_uid != geteuid())
      continue;
    const std::string line = read_file(folder / "cmdline").value_or("");
    if (line.starts_with(start))
      found.emplace(line.c_str() + start.size(), ProcessId{this_boot(), entry.pid, entry.start_ticks});
  }
  return found;
}

std::string token_of(const ProcessId& supervisor) {
  return fmt::format("{}.{}.{}", supervisor.boot, supervisor.pid, supervisor.start_ticks);
}

std::vector<ProcessEntry> survivors_of(const ProcessId& supervisor) {
  if (supervisor.boot != this_boot()) return {};
  // A session's number is not given to a new process until the session is empty.
  const auto namesake = read_process_entry(supervisor.pid);
  const bool session_is_ours = !namesake || namesake->start_ticks == supervisor.start_ticks;
  const std::string token = fmt::format("{}={}", kPodTokenVariable, token_of(supervisor));
  std::vector<ProcessEntry> survivors;
  for (const ProcessEntry& entry : all_processes()) {
    if (entry.exited || entry.start_ticks < supervisor.start_ticks) continue;
    if ((session_is_ours && entry.session == supervisor.pid) || started_with_variable(entry.pid, token)) {
      survivors.push_back(entry);
    }
  }
  return survivors;
}

}  // namespace quoin::inline exec
