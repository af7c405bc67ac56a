#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/time.hpp"
#include "exec/pod_log.hpp"
#include "gpu/gpu.hpp"
#include "gpu/neighbourhood.hpp"
#include "model/cluster.hpp"

namespace quoin::agent {

struct LocalNode {
  NodeSpec spec;
  std::vector<Gpu> gpus;
  std::vector<Neighbourhood> neighbourhoods;  // By device number. Without them, no pod is pinned.
};

struct Sampling {
  Duration every = 1s;
  std::optional<std::string> dcgm_exporter;  // A URL to scrape, in place of NVML.
};

// The checks that a machine runs besides those of its sensors.
struct HealthOptions {
  std::string kernel_log;  // Empty: none is read.
  std::vector<std::string> scripts;
  Duration scripts_every = 1min;
  std::optional<int> dcgm_diag_level;
};

// What every pod on a machine is allowed.
struct PodAllowance {
  Bytes log = kDefaultLogLimit;
  std::vector<std::string> devices;  // In its scope, besides the usual ones.
};

// The nodes that one agent answers for: the machine that it runs on, or pretend ones that all run there.
struct Machine {
  std::vector<LocalNode> nodes;
  bool emulated = false;
  Sampling sampling;
  HealthOptions health;
  PodAllowance allowance;

  [[nodiscard]] const LocalNode* find(std::string_view name) const;  // Null if it has no such node.
};

std::string own_node_name();  // The host's name, without its domain.

// This machine, as one node. Fails, and says why, if no GPU is found.
Result<Machine> discover_machine();

// Sets the node's GPU model, variant, watts and memory from the cards that are not skipped, since a job gets
// no other.
void describe_offered_gpus(LocalNode& node);

Machine emulate_machine(const std::vector<NodeSpec>& nodes);

}  // namespace quoin::agent
