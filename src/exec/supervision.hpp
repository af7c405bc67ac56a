#pragma once

#include <optional>
#include <string>

#include "exec/account.hpp"
#include "exec/pod_folder.hpp"
#include "exec/signals.hpp"

namespace quoin::inline exec {

constexpr const char* kLeaseRanOut = "its lease ran out while its node could not reach the server";

void note_in_log(const std::string& line);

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

}  // namespace quoin::inline exec
