#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/cluster.hpp"

namespace quoin::kube {

struct KubeOptions {
  std::optional<std::string> kubeconfig;
  std::optional<std::string> context;
  Cluster cluster;
  std::string scheduler_name = "quoin";
  std::string node_selector;
  std::optional<std::string> own_namespace;
  Duration lease = 15s;
  bool evicts = true;
  bool taints = false;
  Duration gang_patience = 30s;
  std::vector<std::string> exporters;
  std::optional<std::string> prometheus;
  Duration scrape_every = 15s;
  std::optional<std::string> listen;
  std::optional<std::filesystem::path> shadow_record;  // If set, it only watches.
};

// Runs until SIGTERM or SIGINT. Throws if it loses the lease, since its cache may then be stale.
void run_on_kubernetes(const KubeOptions& options);

}  // namespace quoin::kube
