#pragma once

#include <string>

#include "base/encoding.hpp"
#include "model/cluster.hpp"

namespace quoin::inline config {

// A variant's `queues` replace those that were declared, but only amend Slurm's partitions.
enum class QueueOrigin { declared, partitions };

// The cluster `base`, with each section that the file gives in place of its own. Throws InputError.
Cluster load_variant(const std::string& file_or_shorthand, const Cluster& base, QueueOrigin origin,
                     const Encoding& encoding = {});

}  // namespace quoin::inline config
