#include "exec/supervisor.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>
#include <thread>

#include "exec/emulated_gpu_file.hpp"
#include "exec/signals.hpp"
#include "exec/supervision.hpp"

namespace quoin::inline exec {
namespace {

void send_output_to(const Path& log) {
  const FileDescriptor file = open_file(log, O_WRONLY | O_CREAT | O_APPEND);
  dup2(file.get(), STDOUT_FILENO);
  dup2(file.get(), STDERR_FILENO);
}

// Only this process knows the status, so on a full disk it retries until the write succeeds.
void record_exit_patiently(const PodFolder& folder, const ProgramExit& exit) {
  while (std::filesystem::exists(folder.path())) {
    try {
      folder.record_exit(exit);
      return;
    } catch (const std::system_error&) {
      std::this_thread::sleep_for(1s);
    }
  }
}

ProgramExit refused_because(const std::string& reason) {
  note_in_log("the pod was not started: " + reason);
  return {.time = wall_clock_now(), .refused_because = reason};
}

// A client of the HTTP API need not send an environment.
void add_login_variables(Program& program, const UnixAccount& account) {
  program.environment.insert({{"HOME", account.home},
                              {"USER", account.name},
                              {"LOGNAME", account.name},
                              {"SHELL", account.shell},
                              {"PATH", "/usr/local/bin:/usr/bin:/bin"}});
}

// An order may have been on its way for longer than the lease, so it is no proof of contact.
bool await_contact(const PodFolder& folder, const Lease& lease) {
  const Duration deadline = machine_uptime() + lease.length;
  while (lease.end() <= machine_uptime() && !folder.requested_grace()) {
    if (machine_uptime() >= deadline) return false;
    std::this_thread::sleep_for(20ms);
  }
  return true;
}

ProgramExit run_claimed_pod(const PodFolder& folder, Program& program) {
  if (!program.log_heading.empty()) note_in_log(program.log_heading);
  const Result<UnixAccount> account = account_to_run_as(program.account);
  if (!account) return refused_because(account.error());
  if (const Result<void> entered = program.scope ? enter_scope(*program.scope) : Result<void>(); !entered)
    return refused_because(entered.error());
  if (program.lease && !await_contact(folder, *program.lease))
    return {.time = wall_clock_now(), .lost_because = kLeaseRanOut};
  if (folder.requested_grace())
    return {.status = kSignalledBase + program.stop_signal, .time = wall_clock_now()};

  std::optional<EmulatedGpuFile> emulated_gpu;
  std::optional<Supervision> supervision;
  try {
    // Opening /dev/stdout needs the right to write the file behind it.
    if (account->uid != geteuid() && fchown(STDOUT_FILENO, account->uid, account->gid) != 0)
      throw_errno("cannot hand over the log");
    if (const auto path = program.environment.find(kEmulatedGpuVariable); path != program.environment.end())
      path->second = emulated_gpu.emplace(path->second, *account).path();
    add_login_variables(program, *account);
    if (!program.output.empty())
      note_in_log("its output goes to " + (Path(program.directory) / program.output).string());
    supervision.emplace(folder, program, *account);
  } catch (const std::system_error& error) {
    return refused_because(error.what());
  }
  return supervision->run_to_end();
}

}  // namespace

void supervise(const PodFolder& folder) {
  std::optional<Program> program = folder.program();
  if (!program) throw std::runtime_error(folder.path().string() + " is not a pod's folder");
  prctl(PR_SET_NAME, "quoin-supervise");
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) throw_errno("cannot become a subreaper");
  send_output_to(program->log);
  const ProcessId self = identify(getpid());
  if (!folder.claim(self)) return;
  program->environment[kPodTokenVariable] = token_of(self);

  const ProgramExit exit = run_claimed_pod(folder, *program);
  futimens(STDOUT_FILENO, nullptr);  // A log's age counts from its pod's end.
  record_exit_patiently(folder, exit);
}

}  // namespace quoin::inline exec
