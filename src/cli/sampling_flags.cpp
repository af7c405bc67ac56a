#include "cli/sampling_flags.hpp"

#include "base/parse.hpp"

namespace quoin::cli {

void SamplingFlags::add_to(Command& command) {
  command.arguments.push_back(
      {"--sample-every", "SPAN", "How often GPUs are read (default 1s, at least 0.1s)", &every});
  command.arguments.push_back(
      {"--dcgm-exporter", "URL", "Scrape this, and not NVML; GPUs are then never lent", &dcgm_exporter});
}

void SamplingFlags::apply_to(agent::Machine& machine) const {
  if (every) machine.sampling.every = or_input_error(parse_positive_span(*every), "--sample-every");
  if (machine.sampling.every < 100ms) throw InputError("--sample-every: it must be at least 0.1s");
  if (dcgm_exporter && machine.emulated) throw InputError("--dcgm-exporter: emulated GPUs have no exporter");
  machine.sampling.dcgm_exporter = dcgm_exporter;
}

}  // namespace quoin::cli
