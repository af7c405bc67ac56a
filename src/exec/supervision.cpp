#include "exec/supervision.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <set>

#include "exec/exec_server.hpp"
#include "exec/spawn.hpp"
#include "exec/supervisor.hpp"

namespace quoin::inline exec {
namespace {

// A process may fork between being listed and being killed, so the killing is repeated.
constexpr Duration kKillAgainAfter = 100ms;
// The timeout of poll() stands still while the machine sleeps, and a lease does not.
constexpr Duration kLongestNap = 1s;

}  // namespace

void note_in_log(const std::string& connection) { dprintf(STDERR_FILENO, "quoin: %s\n", connection.c_str()); }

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

}  // namespace quoin::inline exec
