#include <gtest/gtest.h>

#include "base/random.hpp"
#include "config/policy.hpp"
#include "replay/checked_replay.hpp"
#include "sim/replay.hpp"
#include "workload/generator.hpp"

namespace quoin {
namespace {

// Every start and stop before `cut`, and the seats.
std::vector<std::string> decisions_before(Time cut, const Trace& trace, const Cluster& cluster) {
  std::vector<std::string> log;
  const auto note = [&](Time now, const core::Engine& /*engine*/, std::span<const Decision> pass) {
    for (const Decision& decision : pass) {
      std::string line = std::to_string(in_seconds(now)) + " " +
                         std::to_string(job_of(decision).value_or(JobId()).value()) + " " +
                         std::to_string(decision.index());
      if (const auto* start = std::get_if<Start>(&decision)) {
        for (const auto& [rank, seat] : start->pods)
          line += " " + std::to_string(seat.node.value()) + ":" + join(seat.devices, ",");
      }
      if (now < cut) log.push_back(line);
    }
  };
  (void)sim::replay(trace, cluster, {.until = cut, .on_decisions = note});
  return log;
}

bool lengthening_changes_the_past(std::uint64_t seed, std::string_view policy) {
  auto [cluster, trace] = generate({.seed = seed, .nodes = 4, .jobs = 200, .load = 1.5});
  cluster.rules.settings = with_preset(cluster.rules.settings, policy).value();
  Random random(seed);
  const Time cut = trace.jobs[random.between(100, 199)].submit;
  const sim::History history = sim::replay(trace, cluster, {.until = cut});

  Trace lengthened = trace;
  for (std::size_t job = 0; job < trace.jobs.size(); ++job) {
    if (history.jobs[job].finished == kNever)
      lengthened.jobs[job].behaviour.duration *= random.between(1, 50);
  }
  return decisions_before(cut, trace, cluster) != decisions_before(cut, lengthened, cluster);
}

TEST(Foresight, LengtheningJobsThatHaveNotEndedChangesNoEarlierDecisionExceptTheOracles) {
  for (const std::string_view policy : preset_names()) {
    int changed = 0;
    for (std::uint64_t seed = 1; seed <= 4; ++seed)
      changed += lengthening_changes_the_past(seed, policy) ? 1 : 0;
    EXPECT_EQ(changed > 0, policy == "oracle") << policy;
  }
}

}  // namespace
}  // namespace quoin
