#include "exec/stop_signaller.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <functional>
#include <string>
#include <string_view>
#include <thread>

#include "exec/lease.hpp"

namespace quoin::inline exec {
namespace {

constexpr Duration kLongestWaitForATrap = 1s;
constexpr int kGraceToWaitRatio = 10;
constexpr std::array<std::string_view, 11> kShells = {"sh",   "ash", "bash", "busybox", "csh", "dash",
                                                      "fish", "ksh", "mksh", "tcsh",    "zsh"};

// By its executable, since a script's process has the script's name.
bool is_shell(pid_t pid) {
  std::error_code gone;
  const std::string file = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), gone).filename();
  return std::ranges::count(kShells, file.substr(0, file.find(' '))) > 0;  // An upgrade adds " (deleted)".
}

void wait_until(Duration deadline, const std::function<bool()>& holds) {
  while (!holds() && machine_uptime() < deadline) std::this_thread::sleep_for(2ms);
}

}  // namespace

void StopSignaller::signal_those_due(const std::set<pid_t>& relays) {
  const std::size_t in_shells_before = in_a_shell_.size();
  Tree tree = descendants_of(getpid());
  std::erase_if(tree, [](const ProcessEntry& process) { return process.exited; });

  Tree handling;
  Tree dying;
  bool any_saves = false;
  for (const ProcessEntry& process : tree) {
    const Key key = key_of(process);
    any_saves = any_saves || saving_.contains(key);
    const bool is_due =
        process.parent == getpid() || relays.contains(process.parent) || in_a_shell_.contains(key);
    if (!is_due || heard_.contains(key)) continue;
    (is_handled_under(process, tree) ? handling : dying).push_back(process);
  }
  for (const ProcessEntry& process : handling) {
    if (!relays.contains(process.pid)) saving_.insert(key_of(process));
    deliver(process, tree);
    any_saves = any_saves || saving_.contains(key_of(process));
  }
  // What is in a shell may yet turn out to handle it.
  if (!any_saves && in_a_shell_.size() == in_shells_before) {
    for (const ProcessEntry& process : dying) deliver(process, tree);
  }
  if (in_a_shell_.size() > in_shells_before) signal_those_due(relays);
}

bool StopSignaller::is_handled_under(const ProcessEntry& top, const Tree& tree) const {
  return read_signal_state(top.pid).handles(signal_) ||
         std::ranges::any_of(tree, [&](const ProcessEntry& child) {
           return child.parent == top.pid && is_handled_under(child, tree);
         });
}

void StopSignaller::deliver(const ProcessEntry& process, const Tree& tree) {
  heard_.insert(key_of(process));
  const SignalState state = read_signal_state(process.pid);
  if (state.ignores(signal_)) saving_.erase(key_of(process));
  if ((state.handles(signal_) || state.ignores(signal_)) && is_shell(process.pid))
    return deliver_to_shell(process, tree, state.handles(signal_));
  kill(process.pid, signal_);
}

// Nothing tells what a trap does. So the shell's children are paused while it runs: a signal that it forwards
// then stays pending, where it can be seen.
void StopSignaller::deliver_to_shell(const ProcessEntry& shell, const Tree& tree, bool has_trap) {
  saving_.erase(key_of(shell));
  Tree paused;
  for (const ProcessEntry& child : tree) {
    if (child.parent != shell.pid) continue;
    in_a_shell_.insert(key_of(child));
    // Under job control, a child has a group of its own, and a pause would end the shell's `wait`.
    const bool has_job_control = child.group != shell.group && child.session == shell.session;
    if (has_trap && !has_job_control && is_handled_under(child, tree)) paused.push_back(child);
  }

  const Duration patience = std::min(kLongestWaitForATrap, grace_ / kGraceToWaitRatio);
  const auto all_are = [&](bool SignalState::* fact) {
    return std::ranges::all_of(paused,
                               [&](const ProcessEntry& one) { return read_signal_state(one.pid).*fact; });
  };
  for (const ProcessEntry& child : paused) kill(child.pid, SIGSTOP);
  wait_until(machine_uptime() + patience, [&] { return all_are(&SignalState::is_paused); });
  kill(shell.pid, signal_);
  const ProcessId trapper{.boot = this_boot(), .pid = shell.pid, .start_ticks = shell.start_ticks};
  wait_until(machine_uptime() + patience,
             [&] { return all_are(&SignalState::has_pending) || !is_running(trapper); });

  for (const ProcessEntry& child : paused) {
    if (read_signal_state(child.pid).has_pending) {
      heard_.insert(key_of(child));
      saving_.insert(key_of(child));
    }
    kill(child.pid, SIGCONT);
  }
}

void signal_every_descendant(int signal) {
  std::set<pid_t> groups;
  for (const ProcessEntry& process : descendants_of(getpid())) groups.insert(process.group);
  groups.erase(getpgrp());
  for (const pid_t group : groups) killpg(group, signal);
}

}  // namespace quoin::inline exec
