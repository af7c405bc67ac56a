#include "cli/health_flags.hpp"

#include <set>

#include "agent/health/kernel_log.hpp"
#include "agent/health/scripts.hpp"
#include "base/parse.hpp"

namespace quoin::cli {

void HealthFlags::add_to(Command& command) {
  command.arguments.insert(
      command.arguments.end(),
      {{"--kernel-log", "FILE", "Read Xids from this (default /dev/kmsg; '' for none)", &kernel_log},
       {"--health-script", "PROGRAM", "A check of your own; may be repeated", &scripts},
       {"--health-every", "SPAN", "The pause between a script's runs (default 1m)", &scripts_every},
       {"--dcgm-diag", "LEVEL", "Run `dcgmi diag` at level 1 or 2 in each probe", &dcgm_diag}});
}

agent::HealthOptions HealthFlags::read(const agent::Machine& machine) const {
  agent::HealthOptions options{.kernel_log =
                                   kernel_log.value_or(machine.emulated ? "" : agent::default_kernel_log())};
  if (kernel_log && !kernel_log->empty()) or_input_error(agent::open_kernel_log(*kernel_log), "--kernel-log");
  std::set<std::string> checks;
  for (const std::string& script : scripts) {
    options.scripts.push_back(checked_helper_path("--health-script", script));
    if (!checks.insert(agent::check_name_of_script(script)).second)
      throw InputError(fmt::format("--health-script: {} has the same file name as another", script));
  }
  if (scripts_every)
    options.scripts_every = or_input_error(parse_positive_span(*scripts_every), "--health-every");
  if (!dcgm_diag) return options;
  if (dcgm_diag != "1" && dcgm_diag != "2")
    throw InputError("--dcgm-diag: give 1 or 2, since higher levels outlast a probe's 2 minutes");
  options.dcgm_diag_level = dcgm_diag == "1" ? 1 : 2;
  return options;
}

}  // namespace quoin::cli
