#include "exec/visit.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "exec/relayed_terminal.hpp"
#include "exec/signals.hpp"

namespace quoin {
namespace {

std::optional<VisitReply> reply_unless_refused(const DoorLine& line) {
  std::optional<VisitReply> reply = line.receive_reply();
  if (reply && reply->refusal) throw InputError(*reply->refusal);
  return reply;
}

// Until the line has something to say.
void relay_visit(const DoorLine& line, const SignalInbox& signals, std::optional<RelayedTerminal>& terminal) {
  constexpr pollfd kUnwatched{.fd = -1};
  while (true) {
    std::array<pollfd, 4> watched = {{{line.descriptor(), POLLIN, 0},
                                      {signals.descriptor(), POLLIN, 0},
                                      terminal ? terminal->keyboard_watch() : kUnwatched,
                                      terminal ? terminal->program_watch() : kUnwatched}};
    poll(watched.data(), watched.size(), -1);
    if (const std::optional<int> signal = signals.take(); signal == SIGWINCH) {
      if (terminal) terminal->copy_size();
    } else if (signal) {
      line.send_signal(*signal);
    }
    if (watched[2].revents != 0) terminal->read_keyboard();
    if (watched[3].revents != 0) terminal->serve_program();
    if (watched[0].revents != 0) return;
  }
}

}  // namespace

bool visit_has_terminal() { return isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1; }

int visit_pod(const DoorLine& line, std::vector<std::string> command, std::string directory) {
  if (!reply_unless_refused(line)) throw InputError("the pod has just ended");
  const SignalInbox signals({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGWINCH});
  VisitRequest request{.command = std::move(command), .directory = std::move(directory)};
  std::vector<int> streams = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
  std::optional<RelayedTerminal> terminal;
  if (visit_has_terminal()) {
    terminal.emplace();
    const char* kind = std::getenv("TERM");
    request.terminal = kind != nullptr ? kind : "dumb";
    for (int& stream : streams) stream = isatty(stream) == 1 ? terminal->program_side() : stream;
  }
  if (!line.send(request, streams)) throw_errno("cannot send the command to the pod");

  relay_visit(line, signals, terminal);
  if (terminal) terminal->show_the_rest();
  // Without a word, the usher was killed, and the command with it.
  return reply_unless_refused(line).value_or(VisitReply()).status.value_or(kSignalledBase + SIGKILL);
}

}  // namespace quoin
