#pragma once

#include "core/state.hpp"

namespace quoin {

XidAction action_for_xid(const Rules& rules, int xid);

// Does what the table of Xids says, once for each incident.
void judge_xid(State& state, const XidRaised& event);
// The same for a named check's finding, which brings its own action.
void judge_finding(State& state, const CheckFailed& event);

}  // namespace quoin
