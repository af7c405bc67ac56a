#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "gpu/gpu.hpp"
#include "model/cluster.hpp"

namespace quoin {

struct LocalNode {
  NodeSpec spec;
  std::vector<Gpu> gpus;
};

struct Sampling {
  Duration every = 1s;
  std::optional<std::string> dcgm_exporter;  // A URL to scrape, in place of NVML.
};

// The nodes that one agent answers for: the machine that it runs on, or pretend ones that all run there.
struct Machine {
  std::vector<LocalNode> nodes;
  bool emulated = false;
  Sampling sampling;

  [[nodiscard]] const LocalNode* find(std::string_view name) const;  // Null if it has no such node.
};

std::string own_node_name();  // The host's name, without its domain.

// This machine, as one node. If `described` has a node of this host's name, its labels and resources are
// added. Fails, and says why, if no GPU is found.
Result<Machine> discover_machine(const std::vector<NodeSpec>& described);

Machine emulate_machine(const std::vector<NodeSpec>& nodes);

}  // namespace quoin
