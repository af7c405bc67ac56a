#pragma once

#include <array>
#include <string>
#include <string_view>

#include "base/time.hpp"
#include "model/device_set.hpp"
#include "model/ids.hpp"

namespace quoin::inline model {

// What an Xid, an error that the GPU's driver reports, calls for.
enum class XidAction {
  ignore,
  application,  // The job's own fault, which never gates anything.
  suspect,      // Probe the card when it is free, and gate it if such incidents recur.
  gate_gpu,
  gate_node,
};
constexpr std::array<std::string_view, 5> kXidActionNames = {"ignore", "application", "suspect", "gate-gpu",
                                                             "gate-node"};

enum class GateCause { xid, slow, wrong_answers, check };

// Hardware that is kept out of use. A fact: drivers store it.
struct Gate {
  NodeId node;
  DeviceSet devices;  // The cards at fault.
  bool whole_node = false;
  GateCause cause = GateCause::xid;
  Time since;
  std::string evidence;
  std::string check;  // Its name, if that is the cause.

  bool operator==(const Gate&) const = default;
};

// What a named check, such as a script or a card's count of memory errors, has found on a node.
struct CheckFinding {
  std::string check;  // Each has a breaker of its own.
  DeviceSet devices;  // None: the node itself, which is then gated whole if at all.
  XidAction action = XidAction::suspect;
  std::string evidence;

  bool operator==(const CheckFinding&) const = default;
};

constexpr Duration kProbeLength = 30s;

// A pass is only "no fault found".
enum class ProbeResult { passed, slow, wrong_answer, inconclusive };

}  // namespace quoin::inline model
