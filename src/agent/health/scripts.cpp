#include "agent/health/scripts.hpp"

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"

namespace quoin::agent::inline health {
namespace {

constexpr std::size_t kLongestEvidence = 200;
constexpr std::size_t kMostFindings = 128;

std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  line = trim(line.substr(word.size()));
  return word;
}

CheckFinding script_finding(const std::string& check, XidAction action, std::string_view reason) {
  return {
      .check = check,
      .action = action,
      .evidence = fmt::format("{}: {}", check,
                              reason.empty() ? "it failed" : valid_utf8(reason.substr(0, kLongestEvidence)))};
}

std::optional<int> device_called(std::string_view word, const LocalNode& node) {
  for (int device = 0; device < std::ssize(node.gpus); ++device) {
    if (word == std::to_string(device) || word == node.gpus[device].uuid) return device;
  }
  return std::nullopt;
}

Result<std::vector<CheckFinding>> read_findings(const std::string& check, std::string_view output,
                                                const LocalNode& node) {
  const std::vector<std::string_view> lines = split_list(output, "\n");
  std::vector<CheckFinding> findings;
  for (std::string_view line : lines) {
    if (findings.size() == kMostFindings) break;
    const std::string_view verb = take_word(line);
    if (verb == "gate-node") findings.push_back(script_finding(check, XidAction::gate_node, line));
    if (verb != "gate-gpu" && verb != "suspect") continue;
    const std::string_view gpu = take_word(line);
    const std::optional<int> device = device_called(gpu, node);
    if (!device) return failure("named the GPU {}, which the node lacks", in_quotes(gpu));
    findings.push_back(script_finding(check, verb == "suspect" ? XidAction::suspect : XidAction::gate_gpu,
                                      fmt::format("GPU {}: {}", *device, line)));
    findings.back().devices = {*device};
  }
  if (findings.empty())
    findings.push_back(script_finding(check, XidAction::gate_node, lines.empty() ? "" : lines.front()));
  return findings;
}

}  // namespace

std::string check_name_of_script(const std::string& script) {
  return "script " + std::filesystem::path(script).filename().string();
}

Result<std::vector<CheckFinding>> run_health_script(const std::string& script, const LocalNode& node,
                                                    Duration timeout, const std::stop_token& stop) {
  std::string uuids;
  for (const Gpu& gpu : node.gpus) uuids += (uuids.empty() ? "" : ",") + gpu.uuid;
  const Result<HelperOutput> output = run_helper(
      {.command = {script}, .variables = {"QUOIN_NODE=" + node.spec.name, "QUOIN_NODE_GPUS=" + uuids}},
      timeout, stop);
  if (!output) return tl::unexpected(output.error());
  if (output->status == 0) return std::vector<CheckFinding>();
  if (output->status != 1) return failure("exited with status {}", output->status);
  return read_findings(check_name_of_script(script), output->text, node);
}

}  // namespace quoin::agent::inline health
