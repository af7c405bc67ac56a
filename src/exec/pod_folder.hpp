#pragma once

#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "exec/lease.hpp"
#include "exec/posix.hpp"
#include "exec/process.hpp"
#include "exec/scope.hpp"

namespace quoin::inline exec {

constexpr const char* kEmulatedGpuVariable = "QUOIN_EMULATED_GPU";

// What a supervisor runs.
struct Program {
  std::string pod_name;  // By which `quoin exec` finds it.
  std::string account;
  std::vector<std::string> command;  // Empty for an allocation, which only serves `quoin exec`.
  std::string directory;
  int umask = 022;
  std::map<std::string, std::string> environment;
  std::string output;  // A file of the user's that takes the command's output, in place of the log.
  std::string log;
  std::string log_heading;  // Written before the command's own output.
  int stop_signal = SIGTERM;
  Duration grace{};
  std::optional<Lease> lease;
  std::optional<ScopeSpec> scope;
  std::vector<int> cpus;  // It is pinned to these, if there are any.
  std::optional<int> preferred_numa_node;
};

struct ProgramExit {
  int status = 0;  // 128 + N if signal N ended it.
  Time time;
  // If one of these is set, the status means nothing.
  std::optional<std::string> refused_because;  // It never started.
  std::optional<std::string> lost_because;     // The machine stopped it, as in a shutdown.
};

// The files through which an agent and one pod's supervisor communicate. They outlast either process.
class PodFolder {
 public:
  explicit PodFolder(Path path) : path_(std::move(path)) {}

  [[nodiscard]] const Path& path() const { return path_; }

  // Written by the agent.
  void prepare(const Program& program) const;
  void request_stop(Duration grace) const;
  void remove() const;
  [[nodiscard]] bool is_discarded() const;  // Its removal was cut short.

  // Written by the supervisor. Only one claim ever succeeds, which is why no pod runs twice.
  [[nodiscard]] bool claim(const ProcessId& supervisor) const;
  void record_exit(const ProgramExit& exit) const;

  [[nodiscard]] std::optional<Program> program() const;
  [[nodiscard]] std::optional<Duration> requested_grace() const;
  [[nodiscard]] std::optional<ProcessId> supervisor() const;
  [[nodiscard]] std::optional<ProgramExit> exit() const;

 private:
  Path path_;
};

}  // namespace quoin::inline exec
