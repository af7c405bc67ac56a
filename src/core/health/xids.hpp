#pragma once

#include <optional>
#include <string>

#include "core/health/gates.hpp"

namespace quoin::core::inline health {

// Does what an Xid, or the finding of a named check, calls for. A burst of reports is one incident.
class FaultReports {
 public:
  FaultReports(const Context& context, const Capacity& capacity, Cards& cards, Gates& gates)
      : context_(context), capacity_(capacity), cards_(cards), gates_(gates) {}

  [[nodiscard]] XidAction action_for(int xid) const;
  void apply(const XidRaised& event);
  void apply(const CheckFailed& event);

 private:
  JobId job_at_fault(const XidRaised& event);
  void probe_when_free(NodeId node, CardHistory& card);
  std::optional<std::string> note_suspicion(NodeId node, CardHistory& card);

  const Context& context_;
  const Capacity& capacity_;
  Cards& cards_;
  Gates& gates_;
};

}  // namespace quoin::core::inline health
