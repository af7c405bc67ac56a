
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/csv_cell.hpp"
#include "base/format.hpp"
#include "workload/synthetic_parts.hpp"

namespace quoin::inline workload {
namespace {

// From the InfiniteHBD trace of 400 servers (StepFun, Apache-2.0).
constexpr double kFaultsPerNodeDay = 0.0042;
constexpr double kFaultsOfAGpu = 0.27;
// Its 10th, 50th and 90th percentiles. The other points are chosen to give its mean of 133 hours.
constexpr auto kRepairHours =
    std::to_array<CurvePoint>({{0, 0.05}, {10, 0.2}, {30, 3}, {50, 20}, {70, 70}, {90, 312}, {100, 1350}});
// Assumed.
constexpr double kFaultsThatRecur = 0.3;

std::vector<Time> draw_fault_times(std::size_t nodes, Time end, Random& random) {
  std::vector<Time> times;
  for (Time day; day < end; day += 24h) {
    for (std::size_t node = 0; node < nodes; ++node) {
      if (random.chance(kFaultsPerNodeDay)) times.push_back(day + random.between(0, 86'399) * 1s);
    }
  }
  std::erase_if(times, [&](Time time) { return time >= end; });
  std::ranges::sort(times);
  return times;
}

// A fault that reports nothing takes a person days to notice.
void draw_gpu_fault(Fault& fault, Random& random) {
  const int kind = random.between(0, 9);
  if (kind < 6) {
    fault.kind = FaultKind::xid;
    fault.xid = random.pick<int>({48, 74, 79, 79, 95, 119});
    fault.noticed = random.between(1, 12) * 1h;
    return;
  }
  fault.kind = kind < 8 ? FaultKind::slow : FaultKind::silent;
  if (fault.kind == FaultKind::slow) fault.speed = random.between(5, 9) / 10.0;
  if (fault.kind == FaultKind::silent) fault.detection = random.between(2, 8) / 10.0;
  fault.noticed = random.between(48, 144) * 1h;
}

std::string fault_cell(const Fault& fault) {
  if (fault.kind == FaultKind::xid) return fmt::format("xid:{}", fault.xid);
  if (fault.kind == FaultKind::slow) return fmt::format("slow:{}", fault.speed);
  return fault.kind == FaultKind::silent ? fmt::format("silent:{}", fault.detection) : "down";
}

}  // namespace

std::vector<Fault> generate_faults(std::span<const NodeSpec> nodes, Time end, std::uint64_t seed) {
  Random random(~seed);  // Not the draws that made the jobs.
  std::vector<Fault> faults;
  std::vector<std::size_t> struck;
  std::vector<Time> mended(nodes.size());
  for (const Time time : draw_fault_times(nodes.size(), end, random)) {
    auto node = random.between<std::size_t>(0, nodes.size() - 1);
    if (!struck.empty() && random.chance(kFaultsThatRecur)) {
      const std::size_t again = random.pick(struck);
      if (mended[again] <= time) node = again;
    }
    if (mended[node] > time) continue;

    Fault fault{.time = time, .node = NodeId(node)};
    fault.repair = scaled(1h, draw_from(kRepairHours, random));
    if (random.chance(kFaultsOfAGpu)) {
      fault.device = random.between(0, nodes[node].gpus - 1);
      draw_gpu_fault(fault, random);
    }
    mended[node] = time + fault.noticed + fault.repair;
    struck.push_back(node);
    faults.push_back(fault);
  }
  return faults;
}

void write_drawn_faults(std::ostream& out, std::span<const Fault> faults, std::span<const NodeSpec> nodes) {
  out << "# Synthetic: these faults were made up, and struck no real cluster.\n";
  out << "time,node,gpu,fault,noticed,repair\n";
  for (const Fault& fault : faults) {
    out << fmt::format("{},{},{},{},{},{}\n", format_seconds(fault.time),
                       csv_cell(nodes[fault.node.value()].name), fault.device, fault_cell(fault),
                       format_seconds(fault.noticed), format_seconds(fault.repair));
  }
}

}  // namespace quoin::inline workload
