#pragma once

#include <string>

#include "sim/figures.hpp"
#include "support/builders.hpp"
#include "workload/faults.hpp"

namespace quoin {

struct Replayed {
  sim::History history;
  sim::Figures figures;

  [[nodiscard]] std::vector<sim::AttemptRecord> attempts_of(std::size_t job) const;
};

// Replays with every invariant checked at every step.
Replayed checked_replay(const Trace& trace, const Cluster& cluster, std::optional<Duration> until = {},
                        const std::vector<Fault>& faults = {});

Trace trace_of(const std::string& csv);
std::vector<Fault> faults_of(const std::string& rows, const Cluster& cluster);

}  // namespace quoin
