#pragma once

#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "core/health/gates.hpp"
#include "core/jobs/job_table.hpp"

namespace quoin::core::inline health {

// When and where probes run, and what follows from their results. A full cluster has no idle cards, so they
// are probed between two jobs. The next job is placed first and nominated for its seats, so a probe never
// changes who goes where.
class Probes {
 public:
  Probes(const Context& context, const Capacity& capacity, const JobTable& jobs, Cards& cards, Gates& gates,
         std::vector<Decision>& decisions)
      : context_(context),
        capacity_(capacity),
        jobs_(jobs),
        cards_(cards),
        gates_(gates),
        decisions_(decisions) {}

  // Frees the card, acts on what the probe found, and sets the time of the next.
  void apply(const ProbeEnded& event);
  // Call when a pod leaves its seat.
  void note_vacated(const JobEntry& entry, const Seat& seat);
  void reset();  // For a new ledger.

  // Opens a pass: gives up on probes that have not answered.
  void expire();
  // Closes a pass: probes the cards that are due and that no job took, and those that jobs are nominated for.
  void probe_idle_cards();
  [[nodiscard]] Time next_wakeup() const { return calendar_.empty() ? kNever : calendar_.begin()->first; }

  [[nodiscard]] bool are_running_on(const Placement& placement) const;
  [[nodiscard]] bool are_due_on(const Placement& placement, const JobEntry& entry);
  void probe_nominated_seats(const JobEntry& nominee);
  // Supposes that the probes on these seats had ended.
  void ignore(Transaction& transaction, std::span<const Pod> pods) const;

 private:
  void convict(const ProbeEnded& event, const CardHistory& card);
  [[nodiscard]] int rounds_before_start(const JobEntry& entry) const;
  [[nodiscard]] DeviceSet probeable_cards(NodeId node, std::optional<JobId> being_placed = {}) const;
  DeviceSet cards_to_probe(const Seat& seat, int rounds, std::optional<JobId> being_placed = {});
  void start(NodeId node, DeviceSet devices);
  void probe_due_cards(NodeId node);
  void expire_on(NodeId node);

  const Context& context_;
  const Capacity& capacity_;
  const JobTable& jobs_;
  Cards& cards_;
  Gates& gates_;
  std::vector<Decision>& decisions_;
  std::set<std::pair<Time, NodeId>> calendar_;  // When each node next has a probe to start or to give up on.
  std::vector<Time> in_calendar_;               // The same, by node id.
  bool ledger_is_new_ = true;
};

}  // namespace quoin::core::inline health
