#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "agent/process_table.hpp"
#include "core/telemetry/gpu_sample.hpp"

namespace quoin::agent {

// Who is on one card, going by its processes.
struct CardTenants {
  std::map<PodKey, core::GpuSensors>
      pods;  // Each pod that holds the card. A figure is unset if any process lacks it.
  std::set<std::string> foreign_users;
  bool has_unseen = false;  // A process whose owner cannot be told.
};

CardTenants tenants_of(const std::vector<GpuProcess>& processes, std::span<const RunningPod* const> holders,
                       ProcessTable& process_table);

// The guest to kill, if an owner shares the card and its memory is all but full.
std::optional<PodKey> guest_to_kill(const Gpu& gpu, const CardReading& reading, const CardTenants& tenants,
                                    std::span<const RunningPod* const> holders);

}  // namespace quoin::agent
