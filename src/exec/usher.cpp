#include "exec/usher.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "exec/signals.hpp"
#include "exec/spawn.hpp"

namespace quoin {
namespace {

[[noreturn]] void become_guest(const VisitRequest& request, const std::vector<FileDescriptor>& streams,
                               Program program, const UnixAccount& account) {
  setsid();
  for (int stream = 0; stream < std::ssize(streams); ++stream) dup2(streams[stream].get(), stream);
  if (request.terminal) {
    ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    program.environment["TERM"] = *request.terminal;
  }
  program.command = request.command.empty() ? std::vector{account.shell} : request.command;
  program.output.clear();
  if (access(request.directory.c_str(), X_OK) == 0) {
    program.directory = request.directory;
  } else {
    dprintf(STDERR_FILENO, "quoin: cannot enter '%s', so this runs in '%s'\n", request.directory.c_str(),
            program.directory.c_str());
  }
  execute(program);
}

// The guest has no group of its own until it has first run.
void signal_guest(pid_t guest, int signal) {
  if (killpg(guest, signal) != 0) kill(guest, signal);
}

void serve_visit(const DoorLine& line, const Program& program, const UnixAccount& account) {
  std::vector<FileDescriptor> streams;
  const std::optional<VisitRequest> request = line.send({}) ? line.receive_request(streams) : std::nullopt;
  if (!request) return;
  const SignalInbox signals({SIGCHLD, program.stop_signal});
  const pid_t guest = fork();
  if (guest == 0) become_guest(*request, streams, program, account);
  if (guest < 0) throw_errno("cannot start a process");
  streams.clear();

  int status = 0;
  while (waitpid(guest, &status, WNOHANG) == 0) {
    std::array<pollfd, 2> watched = {{{line.descriptor(), POLLIN, 0}, {signals.descriptor(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), -1);
    // An interactive shell ignores most stop signals, and would hold the GPUs for the whole grace.
    if (signals.take() == program.stop_signal && request->terminal && request->command.empty())
      signal_guest(guest, SIGHUP);
    if (watched[0].revents == 0) continue;
    const std::optional<int> signal = line.receive_signal();
    signal_guest(guest, signal.value_or(SIGHUP));
    if (!signal) return;  // The visitor has gone. What ignores the hang-up passes to the supervisor.
  }
  line.send({.status = shell_status(status)});
}

}  // namespace

void admit_visitor(const DoorLine& line, const Program& program, const UnixAccount& account) {
  if (line.peer() != account.uid) {
    line.send({.refusal = "only its own user may enter a job"});
    return;
  }
  try {
    if (fork_as(account, line.descriptor()) != 0) return;
  } catch (const std::system_error& error) {
    line.send({.refusal = error.what()});
    return;
  }
  try {
    serve_visit(line, program, account);
  } catch (const std::exception& error) {
    line.send({.refusal = error.what()});
  }
  _exit(0);
}

}  // namespace quoin
