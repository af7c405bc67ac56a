#pragma once

#include "core/ledger/ledger.hpp"

namespace quoin::core::inline placement {

// The devices for one pod on a node that has room for it. Whole GPUs are the best linked of those free, and a
// share goes to the fullest device that takes it.
DeviceSet choose_devices(const Ledger& ledger, NodeId node, const Shape& shape);

}  // namespace quoin::core::inline placement
