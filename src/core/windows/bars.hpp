#pragma once

#include <span>

#include "core/state.hpp"

// A window bars a job from its nodes by narrowing the job's demand. Everything that seats a job goes by its
// demand, so backfill, holds, eviction plans and guests need not know of windows.
namespace quoin {

bool admits(const Window& window, const JobEntry& entry);
bool covers(const State& state, const Window& window, NodeId node);
bool covers_any(const State& state, const Window& window, std::span<const Pod> pods);

// Its time limit and its grace, if the driver holds it to them.
std::optional<Duration> longest_stay(const State& state, const JobEntry& entry);
// From then until the window ends, the job may not start on its nodes. kNever if the window admits it.
Time barred_from(const State& state, const Window& window, const JobEntry& entry);
std::vector<WindowId> windows_barring(const State& state, const JobEntry& entry, Time time);

// The job's demand, less the nodes of these windows.
std::shared_ptr<Demand> demand_outside(const State& state, const JobEntry& entry,
                                       const std::vector<WindowId>& windows);
// What a hold for a start at `start` may use: nodes that it is barred from neither now nor then.
const Demand& demand_to_hold(const State& state, const JobEntry& entry, Time start);
// Brings the job's demand up to date. It must then be refiled.
void narrow_demand(const State& state, JobEntry& entry);

}  // namespace quoin
