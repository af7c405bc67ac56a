#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "live/daemon.hpp"
#include "live/driver.hpp"
#include "server/job_records.hpp"
#include "server/node_registry.hpp"

namespace quoin::server {

// Turns agents' health notes into engine events, and the engine's gates and probes into orders.
class HealthTracker {
 public:
  HealthTracker(LiveDriver& driver, NodeRegistry& nodes, const JobRecords& jobs, DaemonLog log)
      : driver_(driver), nodes_(nodes), jobs_(jobs), log_(std::move(log)) {}

  // Tells a new engine, which knows the nodes, of their gates.
  void introduce() const;
  // From the agent of these nodes. Call it before the pods' ends in the same report are told.
  void hear(const Report& report, const std::set<NodeId>& nodes);
  // Changes a failure to `lost`, which costs no retry, if the pod's hardware failed at about the same time.
  [[nodiscard]] PodEnd attribute_failure(const PodKey& key, PodEnd end);
  void call_off_probes(NodeId node);
  void repair(NodeId node) const;

  void note(const Probe& probe, Time now) { probes_[probe.node][probe.device] = now; }
  void note(const Regate& regate);
  void add_orders(NodeId node, Orders& orders) const;

  [[nodiscard]] DeviceSet being_probed(NodeId node) const;

 private:
  struct HardwareFault {
    Time time;
    std::string cause;
  };

  void act_on(NodeId node, const HealthNote& note, const Report& report);
  void end_probe(NodeId node, const HealthNote& note);
  void note_affected_pods(NodeId node, const CheckFinding& finding, Time time, const Report& report);
  void log(NodeId node, std::string_view text) const;

  LiveDriver& driver_;
  NodeRegistry& nodes_;
  const JobRecords& jobs_;
  DaemonLog log_;
  std::map<NodeId, std::map<int, Time>> probes_;  // When each was asked for.
  std::map<PodKey, HardwareFault> affected_;
};

}  // namespace quoin::server
