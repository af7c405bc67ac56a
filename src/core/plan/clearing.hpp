#pragma once

#include "core/view/view.hpp"

namespace quoin::core::inline plan {

// When a nominee should be able to start. A job that came into its way later counts only for as long as it
// was all but sure to end within. So however many are let in, and however they overrun, these times stop
// slipping.
const Clearing& clearing_for(const View& view, const JobEntry& nominee);

}  // namespace quoin::core::inline plan
