#include <algorithm>
#include <map>
#include <memory>

#include "base/format.hpp"
#include "cli/client_options.hpp"
#include "cli/commands.hpp"
#include "cli/use_text.hpp"
#include "cli/watch.hpp"
#include "exec/posix.hpp"
#include "report/table.hpp"

namespace quoin::cli {
namespace {

struct NodesOptions : ClientOptions {
  bool watch = false;
};

std::string bytes_held_of(Bytes held, Bytes capacity) {
  return fmt::format("{}/{}", held == Bytes() ? "0" : describe_bytes(held), describe_bytes(capacity));
}

constexpr std::size_t kLongestReasonInTable = 60;

// Why it is not ready, and each gated card that this leaves unexplained.
std::string reasons_of(const NodeView& node) {
  std::string reasons = node.reason;
  for (const GpuView& gpu : node.devices) {
    if (gpu.health != "gated" || node.reason.find(gpu.health_note) != std::string::npos) continue;
    reasons += fmt::format("{}gated: {}", reasons.empty() ? "" : "; ", gpu.health_note);
  }
  return reasons;
}

std::string node_state_cell(const NodeView& node) {
  const std::string reasons = reasons_of(node);
  if (reasons.empty()) return std::string(to_string(node.state));
  return fmt::format("{} ({})", to_string(node.state),
                     reasons.size() > kLongestReasonInTable ? "see below" : reasons);
}

std::string long_reasons(const std::vector<NodeView>& nodes) {
  std::string lines;
  for (const NodeView& node : nodes) {
    if (const std::string reasons = reasons_of(node); reasons.size() > kLongestReasonInTable)
      lines += printable(node.name + ": " + reasons) + "\n";
  }
  return lines.empty() ? "" : "\n" + lines;
}

std::vector<std::string> node_row(const NodeView& node) {
  std::string cpus = "-";
  if (node.cpus) {
    cpus = fmt::format("{}/{}", format_thousandths(node.cpus_held.count()),
                       format_thousandths(node.cpus->count()));
  }
  std::string model = node.gpu_model;
  if (node.emulated) model = model.empty() ? "emulated" : model + " (emulated)";
  std::string labels;
  for (const auto& [name, value] : node.labels) labels += fmt::format("{}={} ", name, value);
  return {node.name,
          node_state_cell(node),
          model,
          fmt::format("{}/{}", format_gpus(node.gpus_held), node.gpus),
          describe_gpus_used(node),
          node.gpu_memory ? bytes_held_of(node.gpu_memory_held, *node.gpu_memory * node.gpus) : "-",
          cpus,
          node.memory ? bytes_held_of(node.memory_held, *node.memory) : "-",
          labels};
}

// Empty while nothing is stranded or fragmented.
std::string stranding_footer(const std::vector<NodeView>& nodes) {
  std::map<std::string, MilliGpus> by_cause;
  MilliGpus total;
  for (const NodeView& node : nodes) {
    for (const auto& [cause, gpus] : node.stranded_gpus) {
      if (gpus > MilliGpus()) by_cause[cause] += gpus;
      total += gpus;
    }
  }
  const auto fragmented = std::ranges::count(nodes, true, &NodeView::fragmented);
  if (by_cause.empty() && fragmented == 0) return "";

  std::string causes;
  for (const auto& [cause, gpus] : by_cause)
    causes += fmt::format("{}{} by {}", causes.empty() ? "" : ", ", format_gpus(gpus), cause);
  const auto gpu_nodes = std::ranges::count_if(nodes, [](const NodeView& node) { return node.gpus > 0; });
  return fmt::format("\nStranded: {}\nFragmentation: {} of {} partly held for want of a tighter packing\n",
                     causes.empty() ? "none" : fmt::format("{} ({})", describe_gpus(total), causes),
                     fragmented, plural(gpu_nodes, "node"));
}

std::string node_table(const std::vector<NodeView>& nodes) {
  Table table({{"NAME"},
               {"STATE"},
               {"MODEL"},
               {"GPUS HELD", kRight},
               {"USED", kRight},
               {"GPU MEMORY HELD", kRight},
               {"CPUS HELD", kRight},
               {"MEMORY HELD", kRight},
               {"LABELS"}});
  for (const NodeView& node : nodes) table.add_row(node_row(node));
  return table.render() + long_reasons(nodes) + stranding_footer(nodes) +
         foreign_and_skipped_gpus(nodes, wall_clock_now());
}

int run_nodes(const NodesOptions& options) {
  Client client(options.server);
  return show_or_watch(options.watch, [&] {
    if (options.json) return json_output(client.nodes());
    std::string text = node_table(client.nodes());
    for (const std::string& breaker : client.open_breakers())
      text += fmt::format("Breaker open: {}\n", printable(breaker));
    return text;
  });
}

}  // namespace

Command nodes_command() {
  auto options = std::make_shared<NodesOptions>();
  return client_command("nodes", "List nodes, and what jobs hold on each", options, run_nodes,
                        {watch_argument(options->watch), options->json_argument()});
}

}  // namespace quoin::cli
