#include "report/findings.hpp"

#include <boost/json/array.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "base/format.hpp"
#include "report/table.hpp"

namespace quoin::inline report {
namespace {

constexpr int kOversizedShown = 3;  // For each resource.
constexpr std::size_t kDoubtsShown = 10;

std::string in_gpu_hours(double seconds) { return plural(std::llround(seconds / 3600), "GPU-hour"); }

std::string render_observed(UsageMode mode, const UsageFindings& usage) {
  std::string text;
  if (mode == UsageMode::observe && usage.lendable_gpu_seconds >= 3600)
    text += fmt::format("usage=lend could have lent {}.\n", in_gpu_hours(usage.lendable_gpu_seconds));
  if (mode != UsageMode::reclaim && usage.reclaimable_jobs > 0) {
    text +=
        fmt::format("usage=reclaim would have taken back {} from {}.\n",
                    in_gpu_hours(usage.reclaimable_gpu_seconds), plural(usage.reclaimable_jobs, "idle job"));
  }
  return text.empty() ? text : "\n" + text;
}

std::string render_oversized(const std::vector<Oversized>& oversized) {
  if (oversized.empty()) return "";
  Table table(
      {{"User"}, {"Job"}, {"Resource"}, {"Asked", kRight}, {"Peak", kRight}, {"Unit-hours to free", kRight}});
  std::map<std::string_view, int> shown;
  for (const Oversized& one : oversized) {
    if (++shown[one.resource] > kOversizedShown) continue;
    table.add_row(
        {one.user, one.name, one.resource, fmt::format("{:g}", one.asked), fmt::format("{:g}", one.peak),
         fmt::format("{} ({:.0f}%)", describe_count(std::llround(one.unit_hours)), 100 * one.share_freed)});
  }
  return "\nWho asks for too much, the worst of each resource:\n" + table.render();
}

std::string render_gates(const Cluster& cluster, const std::vector<Gate>& gates) {
  if (gates.empty()) return "";
  Table table({{"At", kRight}, {"Node"}, {"GPU"}, {"Gated"}, {"Evidence"}});
  for (const Gate& gate : gates) {
    table.add_row({format_seconds(gate.since), cluster.nodes[gate.node.value()].name, join(gate.devices, " "),
                   gate.whole_node ? "node" : "GPU", gate.evidence});
  }
  return "\nHealth gates:\n" + table.render();
}

std::string render_doubts(std::span<const std::string> jobs) {
  if (jobs.empty()) return "";
  const std::string first =
      fmt::format("{}", fmt::join(jobs.first(std::min(jobs.size(), kDoubtsShown)), ", "));
  return fmt::format("\nResults in doubt, for {}: {}{}\n", plural(std::ssize(jobs), "job"), printable(first),
                     jobs.size() > kDoubtsShown ? " and more, which --json lists" : "");
}

}  // namespace

std::string render_findings(const PolicyRun& run) {
  const UsageFindings& usage = run.history.usage;
  return render_observed(run.cluster.rules.settings.usage, usage) + render_oversized(usage.oversized) +
         render_gates(run.cluster, run.history.gates) + render_doubts(run.doubted_jobs);
}

boost::json::object usage_json(const UsageFindings& usage) {
  boost::json::array oversized;
  for (const Oversized& one : usage.oversized) {
    oversized.push_back(boost::json::object{{"user", one.user},
                                            {"name", one.name},
                                            {"resource", one.resource},
                                            {"asked", one.asked},
                                            {"peak", one.peak},
                                            {"unit_hours", one.unit_hours},
                                            {"share_freed", one.share_freed}});
  }
  return {{"lendable_gpu_seconds", usage.lendable_gpu_seconds},
          {"reclaimable_jobs", usage.reclaimable_jobs},
          {"reclaimable_gpu_seconds", usage.reclaimable_gpu_seconds},
          {"oversized", std::move(oversized)}};
}

boost::json::object health_json(const PolicyRun& run) {
  boost::json::array gates;
  for (const Gate& gate : run.history.gates) {
    boost::json::array gpus;
    for (const int device : gate.devices) gpus.emplace_back(device);
    gates.push_back(boost::json::object{{"time", in_seconds(gate.since)},
                                        {"node", run.cluster.nodes[gate.node.value()].name},
                                        {"gpus", std::move(gpus)},
                                        {"whole_node", gate.whole_node},
                                        {"evidence", gate.evidence}});
  }
  return {{"probes", run.history.probes},
          {"gates", std::move(gates)},
          {"doubted_jobs", boost::json::array(run.doubted_jobs.begin(), run.doubted_jobs.end())}};
}

}  // namespace quoin::inline report
