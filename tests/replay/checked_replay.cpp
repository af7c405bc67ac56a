#include "replay/checked_replay.hpp"

#include "sim/replay.hpp"
#include "support/files.hpp"
#include "support/invariants.hpp"
#include "workload/trace_file.hpp"

namespace quoin {

std::vector<sim::AttemptRecord> Replayed::attempts_of(std::size_t job) const {
  std::vector<sim::AttemptRecord> attempts = history.attempts;
  std::erase_if(attempts, [&](const sim::AttemptRecord& attempt) { return attempt.job != job; });
  return attempts;
}

Replayed checked_replay(const Trace& trace, const Cluster& cluster, std::optional<Duration> until,
                        const std::vector<Fault>& faults) {
  InvariantChecker checker(cluster.rules, kReplayDriver);
  const sim::ReplayOptions options{
      .until = until ? std::optional(Time(*until)) : std::nullopt,
      .faults = faults,
      .on_event = [&](Time now, const Event& event) { checker.observe(now, event); },
      .on_decisions = [&](Time now, const core::Engine& engine,
                          std::span<const Decision> pass) { checker.observe(now, engine, pass); }};
  Replayed replayed{.history = sim::replay(trace, cluster, options)};
  replayed.figures = sim::compute_figures(trace, cluster, replayed.history);
  return replayed;
}

Trace trace_of(const std::string& csv) { return read_trace(TempDir().write("jobs.csv", csv), {}); }

std::vector<Fault> faults_of(const std::string& rows, const Cluster& cluster) {
  return read_faults(TempDir().write("faults.csv", "time,node,gpu,fault,noticed,repair\n" + rows),
                     cluster.nodes);
}

}  // namespace quoin
