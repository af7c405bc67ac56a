#include "agent/process_table.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.hpp"
#include "exec/account.hpp"
#include "exec/lease.hpp"
#include "exec/process.hpp"
#include "exec/scope.hpp"

namespace quoin::agent {
namespace {

constexpr std::size_t kProcFileBytes = 1024;
constexpr uid_t kFirstPersonsUid = 1000;
// As /proc spells them, cut to 15 characters.
constexpr const char* kMpsServer = "nvidia-cuda-mps";
constexpr std::array kSystemPrograms = {"X",          "Xorg",          "Xwayland",        "gnome-shell",
                                        "kwin_x11",   "kwin_wayland",  "plasmashell",     "dcgm-exporter",
                                        "nvidia-smi", "nv-hostengine", "nvidia-persiste", kMpsServer};

std::string proc_text(pid_t pid, std::string_view file) {
  return read_file(fmt::format("/proc/{}/{}", pid, file), 0, kProcFileBytes).value_or("");
}

std::int64_t leading_number(std::string_view text) {
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::optional<std::int64_t> number_labelled(std::string_view label, std::string_view text) {
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  return leading_number(trim(text.substr(at + label.size())));
}

Bytes storage_io_of(pid_t pid) {
  const std::string io = proc_text(pid, "io");
  return Bytes(number_labelled("\nread_bytes:", io).value_or(0) +
               number_labelled("\nwrite_bytes:", io).value_or(0));
}

}  // namespace

bool is_mps_server(pid_t pid) { return trim(proc_text(pid, "comm")) == kMpsServer; }

bool does_compute_work(const GpuProcess& process) { return !process.graphics && !is_mps_server(process.pid); }

void ProcessTable::follow(const std::vector<RunningPod>& pods) {
  for (const RunningPod& pod : pods)
    owners_[pod.supervisor] = {.kind = Owner::Kind::pod, .pod = pod.key, .supervisor = pod.supervisor};
}

// The agent's other children are its probes and checks.
ProcessTable::Owner ProcessTable::lineage_of(pid_t pid) {
  if (pid <= 1) return {.kind = Owner::Kind::user};
  if (const auto known = owners_.find(pid); known != owners_.end()) return known->second;
  if (pid == getpid()) return {.kind = Owner::Kind::system};
  const std::optional<ProcessEntry> figures = read_process_entry(pid);
  Owner owner = figures ? lineage_of(figures->parent) : Owner();
  if (owner.kind != Owner::Kind::unseen) owners_.emplace(pid, owner);
  return owner;
}

ProcessTable::Owner ProcessTable::owner_of(const GpuProcess& process) {
  Owner owner = lineage_of(process.pid);
  if (owner.kind != Owner::Kind::user) return owner;
  const std::optional<std::int64_t> uid = number_labelled("\nUid:", proc_text(process.pid, "status"));
  if (!uid) return {};
  const std::string program = proc_text(process.pid, "comm");
  if (std::ranges::count(kSystemPrograms, trim(program)) > 0 || (process.graphics && *uid < kFirstPersonsUid))
    return {.kind = Owner::Kind::system};
  owner.user = name_of_user(static_cast<uid_t>(*uid));
  return owner;
}

const std::string& ProcessTable::name_of_user(uid_t uid) {
  const auto [entry, is_new] = user_names_.try_emplace(uid);
  if (is_new) entry->second = account_name(uid);
  return entry->second;
}

void ProcessTable::count() {
  std::unordered_map<pid_t, Owner> alive;
  std::map<PodKey, Tally> tallies;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto pid = static_cast<pid_t>(leading_number(entry.path().filename().native()));
    const Owner owner = lineage_of(pid);
    if (owner.kind != Owner::Kind::unseen) alive.emplace(pid, owner);
    const auto figures = owner.kind == Owner::Kind::pod ? read_process_entry(pid) : std::nullopt;
    if (!figures) continue;
    Tally& tally = tallies[owner.pod];
    tally.cpu_time += figures->cpu_time;
    tally.io += storage_io_of(pid);
    tally.use.memory += figures->resident;
    if (pid == owner.supervisor) tally.scope = use_of_scope_around(pid);
  }
  const Duration uptime = machine_uptime();
  const Duration span = std::max(uptime - std::exchange(counted_at_uptime_, uptime), Duration(1));
  for (auto& [pod, tally] : tallies) {
    // A sum over processes counts shared pages many times, and misses those that exit unreaped.
    if (tally.scope) {
      tally.cpu_time = tally.scope->cpu_time;
      tally.use.memory = tally.scope->memory;
    }
    const auto earlier = tallies_.find(pod);
    if (earlier == tallies_.end()) continue;
    const Duration spent = std::max(tally.cpu_time - earlier->second.cpu_time, Duration());
    tally.use.cpus = whole_cpus(spent.count()) / span.count();
    tally.use.io_per_second =
        std::max(tally.io - earlier->second.io, Bytes()) * Duration(1s).count() / span.count();
  }
  owners_ = std::move(alive);
  tallies_ = std::move(tallies);
}

const HostUse* ProcessTable::use_of(const PodKey& pod) const {
  const auto tally = tallies_.find(pod);
  return tally == tallies_.end() ? nullptr : &tally->second.use;
}

}  // namespace quoin::agent
