#pragma once

#include <span>

#include "core/engine.hpp"
#include "support/world.hpp"

namespace quoin {

// The invariants about evictions, nominations and queues. Of the engine it reads only the facts that a driver
// would store.
class NominationChecker {
 public:
  // `world` is as it was just before the decision.
  void check(Time now, const World& world, const core::Engine& engine, const Decision& decision) const;
  void check_after_pass(Time now, const World& world, const core::Engine& engine,
                        std::span<const Decision> pass);

 private:
  std::map<JobId, Nomination> nominations_;  // As of the last pass.
};

}  // namespace quoin
