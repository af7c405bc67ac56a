#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/time.hpp"
#include "base/units.hpp"

namespace quoin::inline exec {

struct CardFile {
  std::string path;
  bool is_own = false;
};

// A transient systemd unit: a control group whose processes can open only the devices listed.
struct ScopeSpec {
  std::string unit;
  std::string description;
  std::vector<std::string> devices;  // As DeviceAllow= spells them. Empty: all.
  Duration stop_timeout{};           // At a shutdown, between the first signal and SIGKILL.
  std::optional<MilliCpus> cpus;
  std::optional<Bytes> memory;
  std::vector<CardFile> cards;  // The machine's, in CUDA's order, if the pod is given its own by number.
};

bool systemd_runs();

// Whether pods get scopes: as $QUOIN_CONFINE says, or else if this is root on a machine that systemd started.
// Throws InputError if the variable is neither "systemd" nor "none".
bool pods_get_scopes();

std::string card_file(int minor_number);

// The GPUs with these minor numbers, and what every pod may need beside them.
std::vector<std::string> devices_for_gpus(const std::vector<int>& minor_numbers);

// Whether this process's scope keeps it from the device. systemd starts a scope even where it cannot filter
// devices, as in an unprivileged container, so only a trial tells.
bool is_denied(const std::string& device);

// CUDA numbers only the cards that it can open. Unset if it can open them all.
std::optional<std::string> own_card_numbers(
    const std::vector<CardFile>& cards, const std::function<bool(const std::string&)>& denies = is_denied);

// What the kernel has counted for a scope, exited processes included.
struct ScopeUse {
  Duration cpu_time{};
  Bytes memory;  // Without the cache of files, which the kernel takes back at need.
  bool ran_out_of_memory = false;
};

// Unset unless the process is in a pod's scope, under cgroup v2.
std::optional<ScopeUse> use_of_scope_around(pid_t pid);

}  // namespace quoin::inline exec
