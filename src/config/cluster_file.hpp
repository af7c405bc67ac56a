#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "model/cluster.hpp"

namespace quoin {

constexpr int kMaxNodes = 1'000'000;

// Reads a cluster file, Slurm's list of nodes, or a shorthand such as 64x8 or 64x8xH100. `defaults` stand for
// the keys that its `policy` does not give. Throws InputError.
Cluster load_cluster(const std::string& file_or_shorthand, const Settings& defaults = {});

// The same for a file that may list no nodes, because the driver finds its own.
Cluster load_cluster_rules(const std::string& file, const Settings& defaults = {});

struct SiteFile {
  Cluster cluster;
  std::vector<std::string> notes;  // What the reader assumed or left out, for the user to see.
  bool takes_any_queue = false;    // Its queues are only Slurm's partitions, which bar no other name.
  bool lists_queues = false;
  bool is_shorthand = false;
};

// As load_cluster, with what else there is to say about the file.
SiteFile load_site(const std::string& file_or_shorthand, const Settings& defaults = {});

// The same again, with `base` standing for every section and policy key that the file does not give.
SiteFile load_site_over(const std::string& file_or_shorthand, Cluster base);

// Writes a file that load_cluster reads back as the same cluster.
void write_cluster(std::ostream& out, const Cluster& cluster);

}  // namespace quoin
