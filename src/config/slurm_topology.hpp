#pragma once

#include <string>
#include <vector>

#include "base/encoding.hpp"
#include "model/cluster.hpp"

namespace quoin::inline config {

// Gives the cluster the levels of a topology.conf, in its tree or block form, and labels its nodes.
// Returns notes for the user. Throws InputError.
std::vector<std::string> apply_slurm_topology(const std::string& file, Cluster& cluster,
                                              const Encoding& encoding = {});

}  // namespace quoin::inline config
