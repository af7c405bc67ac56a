#pragma once

#include "core/view/view.hpp"
#include "model/stranding.hpp"

namespace quoin::core::inline explain {

// Free GPU capacity is stranded if waiting jobs would have enough of it in all, and yet none can use it where
// it is. Seats that are only kept for a waiting job count as free.
Stranding find_stranding(const View& view);

}  // namespace quoin::core::inline explain
