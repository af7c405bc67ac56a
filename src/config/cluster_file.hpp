#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "base/encoding.hpp"
#include "model/cluster.hpp"

namespace quoin::inline config {

constexpr int kMaxNodes = 1'000'000;

struct SiteFile {
  Cluster cluster;
  std::vector<std::string> notes;  // What the reader assumed or left out, for the user to see.
  bool takes_any_queue = false;    // Its queues are only Slurm's partitions, which bar no other name.
  bool lists_queues = false;
  bool is_shorthand = false;
};

// Reads a cluster file, Slurm's list of nodes, or a shorthand such as 64x8 or 64x8xH100. `base` stands for
// every section and policy key that the file does not give. Throws InputError.
SiteFile load_site(const std::string& file_or_shorthand, const Encoding& encoding = {}, Cluster base = {});

// Its cluster alone.
Cluster load_cluster(const std::string& file_or_shorthand, const Encoding& encoding = {});

// The same for a file that may list no nodes, because the driver finds its own.
Cluster load_cluster_rules(const std::string& file, const Encoding& encoding = {});

// Writes a file that load_cluster reads back as the same cluster.
void write_cluster(std::ostream& out, const Cluster& cluster);

}  // namespace quoin::inline config
