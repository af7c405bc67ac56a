#include "cli/use_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/format.hpp"
#include "report/table.hpp"

namespace quoin::cli {
namespace {

std::string span_between(Time start, Time end) { return describe_span(std::max(end - start, Duration())); }

std::string describe_card_use(const GpuView& gpu, Time now) {
  if (gpu.idle_since) return "idle for " + span_between(*gpu.idle_since, now);
  return gpu.used ? fmt::format("{:.0f}% ({})", *gpu.used * 100, gpu.signal) : "unknown";
}

}  // namespace

std::string describe_gpus_used(const std::optional<JobUseView>& use) {
  if (!use) return "";
  return use->gpus_used ? fmt::format("{:.1f}", *use->gpus_used) : "?";
}

std::string describe_activity(const JobUseView& use, Time now) {
  std::vector<std::string> parts;
  if (use.guest) parts.emplace_back("a guest");
  if (use.activity == "hung") parts.emplace_back("hung: its GPUs are occupied but compute nothing");
  if (!use.starved_by.empty()) parts.push_back("starved of " + use.starved_by);
  if (use.idle_since) parts.push_back("idle for " + span_between(*use.idle_since, now));
  if (use.reclaim_at)
    parts.push_back(fmt::format("reclaimed in {} unless it wakes", span_between(now, *use.reclaim_at)));
  if (use.end_at) parts.push_back(fmt::format("ended in {} unless it wakes", span_between(now, *use.end_at)));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe_host_use(const JobUseView& use) {
  if (!use.cpus_used || !use.memory_used || !use.io_per_second) return "unknown";
  return fmt::format("{} cpus, {} of memory, {} a second of I/O", format_thousandths(use.cpus_used->count()),
                     describe_bytes(*use.memory_used), describe_bytes(*use.io_per_second));
}

std::string describe_gpus_used(const NodeView& node) {
  const std::optional<double> used = gpus_used_on(node);
  return used ? fmt::format("{:.1f}", *used) : "?";
}

std::string foreign_and_skipped_gpus(const std::vector<NodeView>& nodes, Time now) {
  Table foreign({{"NODE"}, {"GPU", kRight}, {"USER"}, {"MEMORY", kRight}, {"USED"}, {"IDLE IN ALL", kRight}});
  std::map<std::string, int> gpus_by_user;
  std::string text;
  for (const NodeView& node : nodes) {
    for (int device = 0; device < std::ssize(node.devices); ++device) {
      const GpuView& gpu = node.devices[device];
      if (gpu.health == "skipped")
        text +=
            printable(fmt::format("GPU {} of {} is skipped: {}", device, node.name, gpu.health_note)) + '\n';
      if (gpu.foreign_users.empty()) continue;
      for (const std::string& user : gpu.foreign_users) ++gpus_by_user[user];
      foreign.add_row({node.name, std::to_string(device),
                       fmt::format("{}", fmt::join(gpu.foreign_users, ", ")),
                       gpu.memory_used ? describe_bytes(*gpu.memory_used) : "?", describe_card_use(gpu, now),
                       describe_span(gpu.foreign_idle)});
    }
  }
  if (!text.empty()) text.insert(0, "\n");
  if (gpus_by_user.empty()) return text;
  std::vector<std::string> charges;
  charges.reserve(gpus_by_user.size());
  for (const auto& [user, gpus] : gpus_by_user)
    charges.push_back(fmt::format("{} has {}", printable(user), plural(gpus, "GPU")));
  return fmt::format("{}\nOutside Quoin, {}:\n{}", text, fmt::join(charges, ", "), foreign.render());
}

}  // namespace quoin::cli
