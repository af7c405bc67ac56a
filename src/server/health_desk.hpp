#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/engine.hpp"
#include "server/job_book.hpp"
#include "server/node_registry.hpp"

namespace quoin {

// Stands between the engine's gates and probes and the agents' notes on their hardware.
class HealthDesk {
 public:
  struct Outputs {
    std::function<void(Event)> tell;
    std::function<void(const std::string&)> log;
  };

  HealthDesk(NodeRegistry& nodes, const Engine& engine, const JobBook& jobs, Outputs outputs)
      : nodes_(nodes), engine_(engine), jobs_(jobs), outputs_(std::move(outputs)) {}

  // Tells a new engine, which knows the nodes, of their gates.
  void introduce() const;
  // From the agent of these nodes. Call it before the pods' ends in the same report are told.
  void hear(const Report& report, const std::set<NodeId>& nodes);
  // The pod is lost, and not at fault, if it failed as its hardware did.
  [[nodiscard]] PodEnd excuse(const PodKey& key, PodEnd end);
  void call_off_probes(NodeId node);
  void repair(NodeId node) const;

  void note(const Probe& probe, Time now) { probes_[probe.node][probe.device] = now; }
  void note(const Regate& regate);
  void add_orders(NodeId node, Orders& orders) const;

  [[nodiscard]] DeviceSet being_probed(NodeId node) const;

 private:
  struct Blow {
    Time time;
    std::string cause;
  };

  void act_on(NodeId node, const HealthNote& note, const Report& report);
  void end_probe(NodeId node, const HealthNote& note);
  void strike_pods(NodeId node, const CheckFinding& finding, Time time, const Report& report);
  void log(NodeId node, std::string_view text) const;

  NodeRegistry& nodes_;
  const Engine& engine_;
  const JobBook& jobs_;
  Outputs outputs_;
  std::map<NodeId, std::map<int, Time>> probes_;  // When each was asked for.
  std::map<PodKey, Blow> struck_;
};

}  // namespace quoin
