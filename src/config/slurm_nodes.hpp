#pragma once

#include <string>
#include <string_view>

#include "config/cluster_file.hpp"

namespace quoin::inline config {

// Whether the text is the output of `scontrol show nodes`, or a slurm.conf.
bool lists_slurm_nodes(std::string_view text);

// Replaces the nodes of `base`, and its queues with one for each partition, without quotas. Throws
// InputError.
SiteFile read_slurm_nodes(const std::string& file, std::string_view text, Cluster base);

}  // namespace quoin::inline config
