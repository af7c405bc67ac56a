#include "exec/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>
#include <set>
#include <string>
#include <system_error>
#include <thread>

#include "exec/account.hpp"
#include "exec/emulated_gpu_file.hpp"
#include "exec/exec_server.hpp"
#include "exec/signals.hpp"
#include "exec/spawn.hpp"

namespace quoin::inline exec {
namespace {

constexpr const char* kLeaseRanOut = "its lease ran out while its node could not reach the server";
// A process may fork between being listed and being killed, so the killing is repeated.
constexpr Duration kKillAgainAfter = 100ms;
// The timeout of poll() stands still while the machine sleeps, and a lease does not.
constexpr Duration kLongestNap = 1s;

void note_in_log(const std::string& line) { dprintf(STDERR_FILENO, "quoin: %s\n", line.c_str()); }

// One run of a program. As a subreaper, this process inherits every orphan, so having no child means that
// nothing is left of the program, or of commands started by `quoin exec`.
class Supervision {
 public:
  Supervision(const PodFolder& folder, const Program& program, const UnixAccount& account);  // Starts it.

  ProgramExit run_to_end();

 private:
  bool reap_children();  // False once no child is left.
  void conclude(int status);
  void await_news();
  void mind_lease();
  void lose(const std::string& reason, Duration grace);
  void stop(Duration grace);
  void signal_every_group() const;
  void kill_everything();

  const PodFolder& folder_;
  const Program& program_;
  const UnixAccount& account_;
  SignalInbox signals_;
  FileDescriptor exec_socket_;
  std::optional<pid_t> leader_;  // An allocation has none, and lasts until it is stopped.
  bool concluded_ = false;
  ProgramExit exit_;
  std::optional<Duration> lease_end_;  // Both are uptimes.
  std::optional<Duration> kill_at_;
  bool killing_ = false;
};

Supervision::Supervision(const PodFolder& folder, const Program& program, const UnixAccount& account)
    : folder_(folder),
      program_(program),
      account_(account),
      signals_({SIGCHLD, SIGTERM, kStopRequestSignal}),
      exec_socket_(listen_for_exec(program.pod_name)) {
  if (program.lease) lease_end_ = program.lease->end().value_or(Duration());
  if (!program.command.empty()) leader_ = spawn_program(program, account);
}

ProgramExit Supervision::run_to_end() {
  while (reap_children() || !concluded_) {
    if (concluded_ && !kill_at_) stop(program_.grace);  // The command has exited, and left strays.
    if (kill_at_ && machine_uptime() >= *kill_at_) kill_everything();
    await_news();
    mind_lease();
  }
  return exit_;
}

bool Supervision::reap_children() {
  int status = 0;
  pid_t child = 0;
  while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
    if (child == leader_) conclude(shell_status(status));
  }
  return child == 0;
}

void Supervision::conclude(int status) {
  if (std::exchange(concluded_, true)) return;
  exit_.status = status;
  exit_.time = wall_clock_now();
}

void Supervision::await_news() {
  const Duration wake_at = std::min(kill_at_.value_or(kForever), lease_end_.value_or(kForever));
  const Duration nap = wake_at == kForever ? -1ms : std::clamp(wake_at - machine_uptime(), 0ms, kLongestNap);
  std::array<pollfd, 2> watched = {{{signals_.descriptor(), POLLIN, 0}, {exec_socket_.get(), POLLIN, 0}}};
  poll(watched.data(), watched.size(), static_cast<int>(nap.count()));

  const std::optional<int> signal = signals_.take();
  if (signal == kStopRequestSignal) stop(folder_.requested_grace().value_or(program_.grace));
  if (signal == SIGTERM && !kill_at_) lose("its supervisor was told to shut down", program_.grace);
  if (const std::optional<ExecConnection> connection = accept_exec(exec_socket_); connection && kill_at_) {
    connection->send({.refusal = "the pod is stopping"});
  } else if (connection) {
    serve_exec(*connection, program_, account_);
  }
}

// The grace starts at the lease's end, even if that is noticed late: the server waits for lease plus grace.
void Supervision::mind_lease() {
  if (!lease_end_ || machine_uptime() < *lease_end_) return;
  const Duration end = program_.lease->end().value_or(*lease_end_);
  const Duration overdue = machine_uptime() - end;
  lease_end_ = overdue < 0ms ? std::optional(end) : std::nullopt;
  if (lease_end_) return;
  lose(kLeaseRanOut, std::max(program_.grace - overdue, 0ms));
}

// A pod that has already ended, or is stopping, keeps its first cause.
void Supervision::lose(const std::string& reason, Duration grace) {
  reap_children();
  if (!kill_at_ && !concluded_) exit_.lost_because = reason;
  stop(grace);
}

// A second request may shorten the grace, but the program hears the signal only once.
void Supervision::stop(Duration grace) {
  const Duration deadline = machine_uptime() + grace;
  if (!kill_at_) signal_every_group();
  kill_at_ = std::min(deadline, kill_at_.value_or(deadline));
  if (!leader_) conclude(kSignalledBase + program_.stop_signal);
}

// By groups, because that also reaches a process that is forked meanwhile.
void Supervision::signal_every_group() const {
  std::set<pid_t> groups;
  for (const ProcessEntry& process : descendants_of(getpid())) groups.insert(process.group);
  groups.erase(getpgrp());
  for (const pid_t group : groups) {
    killpg(group, program_.stop_signal);
    killpg(group, SIGCONT);
  }
}

void Supervision::kill_everything() {
  const std::vector<ProcessEntry> left = descendants_of(getpid());
  if (!std::exchange(killing_, true)) note_in_log("the grace period is over; killing what still runs");
  for (const ProcessEntry& process : left) kill(process.pid, SIGKILL);
  kill_at_ = machine_uptime() + kKillAgainAfter;
}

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
