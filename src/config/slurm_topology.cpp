#include "config/slurm_topology.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>
#include <unordered_map>

#include "base/format.hpp"
#include "base/input_file.hpp"
#include "base/parse.hpp"
#include "base/text.hpp"
#include "config/slurm_settings.hpp"

namespace quoin::inline config {
namespace {

constexpr std::size_t kLargestTopologyFile = 32 << 20;
constexpr int kMostSwitchTiers = 16;
// Slurm's file says nothing of speed. Any rising values make placement prefer the narrower level.
constexpr double kAssumedStretchPerLevel = 0.5;

// A switch or a block.
struct FabricPart {
  std::string name;
  std::int64_t line = 0;
  std::vector<std::string> nodes;
  std::vector<std::string> switches;
};

struct FabricLevel {
  std::string name;
  std::vector<std::string> domains;  // Of each part.
};

class Fabric {
 public:
  Fabric(const std::string& file, const Encoding& encoding) : file_(file) {
    std::string text = with_plain_spaces(read_text(file, kLargestTopologyFile, encoding));
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    HostlistBudget hostlists(file);
    for (const SlurmLine& line : read_slurm_lines(text)) read_line(line, hostlists);
    if (parts_.empty()) throw InputError(file, 1, "the file has no SwitchName or BlockName line");
  }

  [[nodiscard]] const std::vector<FabricPart>& parts() const { return parts_; }
  [[nodiscard]] bool is_tree() const { return form_ == "switchname"; }
  [[nodiscard]] std::vector<FabricLevel> levels() const { return is_tree() ? tree_levels() : block_levels(); }

 private:
  [[noreturn]] void fail(std::int64_t line, std::string_view cause) const {
    throw InputError(file_, line, cause);
  }

  void read_line(const SlurmLine& line, HostlistBudget& hostlists) {
    if (line.first_key == "blocksizes") return read_block_sizes(line);
    if (line.values.empty() && parts_.empty()) return;  // A title, or a shell's prompt.
    if (line.first_key != "switchname" && line.first_key != "blockname") {
      fail(line.number,
           fmt::format("{} is of an unknown form; topology.conf's SwitchName and BlockName lines are read",
                       in_quotes(line.first_key)));
    }
    if (!form_.empty() && form_ != line.first_key) fail(line.number, "the file mixes switches and blocks");
    form_ = line.first_key;
    FabricPart part{.name = std::string(line.find(form_).value_or("")), .line = line.number};
    if (part.name.empty()) fail(line.number, "the name is missing");
    // scontrol lists the nodes below an upper switch too.
    if (const auto switches = line.find("switches")) {
      part.switches = hostlists.expand(*switches, line.number);
    } else if (const auto nodes = line.find("nodes")) {
      part.nodes = hostlists.expand(*nodes, line.number);
    } else if (is_tree()) {
      fail(line.number, "the switch has no Nodes and no Switches");
    }
    if (!places_.emplace(part.name, parts_.size()).second)
      fail(line.number, fmt::format("{} is defined twice", in_quotes(part.name)));
    parts_.push_back(std::move(part));
  }

  void read_block_sizes(const SlurmLine& line) {
    blocks_in_level_.clear();
    std::int64_t base = 0;
    for (const std::string_view text : split_list(line.find("blocksizes").value_or(""), ",")) {
      const Result<std::int64_t> size = parse_integer(text, 1, 1'000'000);
      if (!size) fail(line.number, "BlockSizes: " + size.error());
      if (base == 0) base = *size;
      const auto blocks = static_cast<std::size_t>(*size / base);
      if (*size % base != 0 || !std::has_single_bit(blocks))
        fail(line.number, fmt::format("BlockSizes: {} is not {} times a power of two", *size, base));
      if (blocks > 1) blocks_in_level_.emplace(blocks, *size);
    }
  }

  [[nodiscard]] std::vector<FabricLevel> block_levels() const {
    std::vector<FabricLevel> levels;
    const auto add = [&](std::string name, std::size_t blocks) {
      FabricLevel& level = levels.emplace_back(FabricLevel{.name = std::move(name)});
      for (std::size_t at = 0; at < parts_.size(); ++at)
        level.domains.push_back(parts_[at - at % blocks].name);
    };
    add("block", 1);
    for (const auto& [blocks, size] : blocks_in_level_) add(fmt::format("block{}", size), blocks);
    return levels;
  }

  [[nodiscard]] std::size_t place_of(const std::string& name, const FabricPart& parent) const {
    const auto place = places_.find(name);
    if (place == places_.end()) fail(parent.line, fmt::format("switch {} is not defined", in_quotes(name)));
    return place->second;
  }

  // A switch or a node may have several above it, so a tier's domains are what its switches connect.
  [[nodiscard]] std::vector<FabricLevel> tree_levels() const {
    std::vector<std::size_t> leaders(parts_.size());
    std::iota(leaders.begin(), leaders.end(), 0);
    const auto leader_of = [&](std::size_t at) {
      while (leaders[at] != at) at = leaders[at] = leaders[leaders[at]];
      return at;
    };
    std::unordered_map<std::string_view, std::size_t> first_switch;
    std::vector<int> tiers(parts_.size());  // 0 until it is known.
    std::vector<FabricLevel> levels;
    for (int tier = 1; std::ranges::count(tiers, 0) > 0; ++tier) {
      if (tier > kMostSwitchTiers) {
        fail(parts_[std::ranges::find(tiers, 0) - tiers.begin()].line,
             fmt::format("the switches form a loop, or more than {} tiers", kMostSwitchTiers));
      }
      for (std::size_t at = 0; at < parts_.size(); ++at) {
        const FabricPart& part = parts_[at];
        const auto is_below = [&](const std::string& name) {
          const int its_tier = tiers[place_of(name, part)];
          return its_tier > 0 && its_tier < tier;
        };
        if (tiers[at] > 0 || !std::ranges::all_of(part.switches, is_below)) continue;
        tiers[at] = tier;
        for (const std::string& name : part.switches) leaders[leader_of(place_of(name, part))] = at;
        for (const std::string& node : part.nodes)
          leaders[leader_of(first_switch.emplace(node, at).first->second)] = at;
      }
      FabricLevel& level =
          levels.emplace_back(FabricLevel{.name = tier == 1 ? "leaf" : fmt::format("tier{}", tier)});
      for (std::size_t at = 0; at < parts_.size(); ++at) level.domains.push_back(parts_[leader_of(at)].name);
    }
    return levels;
  }

  const std::string& file_;
  std::string form_;
  std::vector<FabricPart> parts_;
  std::unordered_map<std::string, std::size_t> places_;
  std::map<std::size_t, std::int64_t> blocks_in_level_;  // With each level's size in nodes.
};

std::size_t count_domains(const FabricLevel& level,
                          const std::vector<std::pair<NodeSpec*, std::size_t>>& members) {
  std::set<std::string_view> domains;
  for (const auto& [node, part] : members) domains.insert(level.domains[part]);
  return domains.size();
}

// A level that the cluster already has keeps its stretch.
void replace_levels(const std::string& file, const std::vector<FabricLevel>& levels, Rules& rules,
                    std::vector<std::string>& notes) {
  std::vector<Level> before = std::exchange(rules.levels, {});
  std::vector<std::string> assumed;
  for (const FabricLevel& level : levels) {
    const auto stated = std::ranges::find(before, level.name, &Level::name);
    const double below = rules.levels.empty() ? 1 : rules.levels.back().stretch;
    rules.levels.push_back(
        {level.name, stated == before.end() ? below + kAssumedStretchPerLevel : stated->stretch});
    if (stated == before.end())
      assumed.push_back(fmt::format("{} for {}", rules.levels.back().stretch, level.name));
    if (stated != before.end()) before.erase(stated);
  }
  for (const Level& gone : before) {
    if (std::ranges::count(rules.shared_resources, gone.name, &SharedResource::level) > 0)
      throw InputError(
          fmt::format("{}: it replaces level {}, which a shared resource needs", file, in_quotes(gone.name)));
    notes.push_back(fmt::format("The topology file replaces the cluster's level {}.", in_quotes(gone.name)));
  }
  if (assumed.empty()) return;
  notes.push_back(
      fmt::format("The topology file gives no speeds, so stretch is assumed: {}. It guides placement, and "
                  "slows only jobs that state comm.",
                  fmt::join(assumed, ", ")));
}

}  // namespace

std::vector<std::string> apply_slurm_topology(const std::string& file, Cluster& cluster,
                                              const Encoding& encoding) {
  const Fabric fabric(file, encoding);
  std::vector<FabricLevel> levels = fabric.levels();
  std::unordered_map<std::string_view, std::size_t> part_of;
  for (std::size_t at = 0; at < fabric.parts().size(); ++at) {
    for (const std::string& node : fabric.parts()[at].nodes) {
      if (part_of.emplace(node, at).first->second != at && !fabric.is_tree())
        throw InputError(file, fabric.parts()[at].line,
                         fmt::format("node {} is in two blocks", in_quotes(node)));
    }
  }
  std::vector<std::pair<NodeSpec*, std::size_t>> members;
  for (NodeSpec& node : cluster.nodes) {
    if (const auto part = part_of.find(node.name); part != part_of.end())
      members.emplace_back(&node, part->second);
  }
  if (members.empty()) {
    throw InputError(fmt::format("{}: it names none of the cluster's nodes, such as {}", file,
                                 in_quotes(cluster.nodes.empty() ? "" : cluster.nodes.front().name)));
  }

  std::vector<std::string> notes;
  if (fabric.is_tree() && count_domains(levels.back(), members) > 1)
    notes.emplace_back(
        "Some nodes share no switch. Slurm keeps a job on one fabric, but the replay may span them.");
  while (levels.size() > 1 && count_domains(levels.back(), members) == 1) levels.pop_back();
  replace_levels(file, levels, cluster.rules, notes);
  for (const auto& [node, part] : members) {
    for (const FabricLevel& level : levels) node->labels[level.name] = level.domains[part];
  }
  if (const std::int64_t outside = std::ssize(cluster.nodes) - std::ssize(members); outside > 0)
    notes.push_back(
        fmt::format("In the cluster, but not in the topology file: {}.", plural(outside, "node")));
  return notes;
}

}  // namespace quoin::inline config
