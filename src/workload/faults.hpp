#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/cluster.hpp"
#include "model/ids.hpp"
#include "workload/trace_file.hpp"

namespace quoin::inline workload {

enum class FaultKind { down, xid, slow, silent };

// Something that goes wrong with the hardware. Only the simulator sees this.
struct Fault {
  Time time;
  NodeId node;
  int device = 0;  // Of no account for `down`.
  FaultKind kind = FaultKind::down;
  int xid = 0;
  double speed = 1;      // Of a slow GPU.
  double detection = 0;  // The chance that a probe finds a silent one.
  Duration noticed{};    // Until a person takes the node out.
  Duration repair{};     // For which the node must be out.
};

// In file order, with the notation and time zone of `options`. Throws InputError.
std::vector<Fault> read_faults(const std::string& path, std::span<const NodeSpec> nodes,
                               const TraceOptions& options = {}, std::vector<std::string>* notes = nullptr);

}  // namespace quoin::inline workload
