#include "agent/health/probe_child.hpp"

#include "exec/helper_program.hpp"

namespace quoin::agent::inline health {

ProbeReport probe_in_child(const std::string& uuid, Duration timeout, const std::stop_token& stop) {
  const Result<ProbeReport> report =
      run_helper({.command = {"/proc/self/exe", std::string(kProbeCommand), "--gpu", uuid}}, timeout, stop)
          .map_error([](const std::string& error) { return "the probe " + error; })
          .and_then([](const HelperOutput& output) { return parse_probe_report(output.text); });
  return report ? *report : ProbeReport{.evidence = report.error()};
}

}  // namespace quoin::agent::inline health
