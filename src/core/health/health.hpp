#pragma once

#include <vector>

#include "core/health/probes.hpp"
#include "core/health/xids.hpp"

namespace quoin::core::inline health {

// The parts that look after the hardware.
struct Health {
  Health(const Context& context, Capacity& capacity, const JobTable& jobs, std::vector<Decision>& decisions)
      : cards(context, capacity),
        gates(context, capacity, cards, decisions),
        probes(context, capacity, jobs, cards, gates, decisions),
        faults(context, capacity, cards, gates) {}

  // Makes its claims again, in a new ledger.
  void rebuild() {
    cards.reset();
    gates.book_all();
    probes.reset();
  }

  Cards cards;
  Gates gates;
  Probes probes;
  FaultReports faults;
};

}  // namespace quoin::core::inline health
