#pragma once

#include "base/units.hpp"
#include "model/cluster.hpp"

// The power model of PWR (arXiv 2412.17484): a GPU or a socket draws its full watts once anything holds part
// of it. There is no base load, and an empty node stays on.
namespace quoin::inline model {

// Of each of the node's GPUs: what it states, or else what is known of its model.
GpuWatts gpu_watts(const NodeSpec& node);

// Of all its sockets while pods hold `held`. 0 if the node states no cpus.
int socket_watts(const NodeSpec& node, MilliCpus held);

// Of the whole node, while pods hold some part of each of `busy_gpus` GPUs.
int node_watts(const NodeSpec& node, int busy_gpus, MilliCpus held);

}  // namespace quoin::inline model
