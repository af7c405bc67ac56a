#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/machine.hpp"
#include "cli/command.hpp"
#include "exec/posix.hpp"

// What `serve` and `agent` are told of the machine that they run on. Bad values throw InputError.
namespace quoin::cli {

// How its cards are handed out, read and checked.
struct MachineFlags {
  std::optional<std::string> excluded_gpus;
  bool no_pinning = false;
  std::optional<std::string> sample_every;
  std::optional<std::string> dcgm_exporter;
  std::optional<std::string> kernel_log;
  std::vector<std::string> scripts;
  std::optional<std::string> scripts_every;
  std::optional<std::string> dcgm_diag;
  std::vector<std::string> allowed_devices;
  std::optional<std::string> log_limit;

  void add_to(Command& command);
  // Says on standard error which cards are skipped.
  [[nodiscard]] agent::Machine applied_to(agent::Machine machine) const;
};

Path state_folder_from(const std::optional<std::string>& flag);
void check_advertised_host(const std::string& host);

}  // namespace quoin::cli
