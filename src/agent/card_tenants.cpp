#include "agent/card_tenants.hpp"

#include <algorithm>

namespace quoin::agent {
namespace {

// Half of the margin that the engine leaves when it places a guest.
constexpr int kShortOfMemoryDivisor = 40;

template <typename T>
void add_if_both_known(std::optional<T>& sum, const std::optional<T>& part) {
  sum = sum && part ? std::optional(*sum + *part) : std::nullopt;
}

}  // namespace

CardTenants tenants_of(const std::vector<GpuProcess>& processes, std::span<const RunningPod* const> holders,
                       ProcessTable& process_table) {
  using Kind = ProcessTable::Owner::Kind;
  CardTenants tenants;
  for (const RunningPod* pod : holders) tenants.pods[pod->key] = {.utilization = 0, .memory_used = Bytes()};
  for (const GpuProcess& process : processes) {
    const ProcessTable::Owner owner = process_table.owner_of(process);
    if (owner.kind == Kind::user) tenants.foreign_users.insert(owner.user);
    if (owner.kind == Kind::unseen) tenants.has_unseen = true;
    const auto pod = owner.kind == Kind::pod ? tenants.pods.find(owner.pod) : tenants.pods.end();
    if (pod == tenants.pods.end()) continue;
    core::GpuSensors& sum = pod->second;
    add_if_both_known(sum.utilization, process.utilization);
    add_if_both_known(sum.memory_used, process.memory);
    if (sum.utilization) sum.utilization = std::min(*sum.utilization, 1.0);
  }
  return tenants;
}

std::optional<PodKey> guest_to_kill(const Gpu& gpu, const CardReading& reading, const CardTenants& tenants,
                                    std::span<const RunningPod* const> holders) {
  const bool is_short = reading.memory_used && *reading.memory_used <= gpu.memory &&
                        gpu.memory - *reading.memory_used < gpu.memory / kShortOfMemoryDivisor;
  if (!is_short || std::ranges::all_of(holders, &RunningPod::guest)) return std::nullopt;
  std::optional<std::pair<std::optional<Bytes>, PodKey>> largest;
  for (const RunningPod* pod : holders) {
    if (pod->guest)
      largest = std::max(largest, std::optional(std::pair(tenants.pods.at(pod->key).memory_used, pod->key)));
  }
  return largest ? std::optional(largest->second) : std::nullopt;
}

}  // namespace quoin::agent
