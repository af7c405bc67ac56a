#pragma once

#include <ostream>
#include <string>

#include "base/encoding.hpp"
#include "model/cluster.hpp"
#include "workload/pod_list.hpp"

// The pod and node lists that Alibaba published with FGD. The readers throw InputError.
namespace quoin::inline workload {

PodList read_pod_list(const std::string& path, std::vector<std::string>* notes = nullptr,
                      const Encoding& encoding = {});
void write_pod_list(std::ostream& out, const PodList& pods);

// A node list, or else a cluster file or a shorthand.
Cluster load_node_list_or_cluster(const std::string& source, const Encoding& encoding = {});

}  // namespace quoin::inline workload
