#include "gpu/dcgm_diag.hpp"

#include <algorithm>
#include <array>

#include "base/parse.hpp"
#include "base/text.hpp"
#include "codec/codec.hpp"

namespace quoin::inline gpu {
namespace {

// Versions differ on whether a field is absent, null, one item or a list, and on whether a number is quoted.
std::vector<const json::value*> diag_items(const json::value& parent, std::string_view key) {
  const json::value* field = parent.is_object() ? parent.get_object().if_contains(key) : nullptr;
  if (field == nullptr || field->is_null()) return {};
  if (!field->is_array()) return {field};
  std::vector<const json::value*> items;
  for (const json::value& item : field->get_array()) {
    if (!item.is_null()) items.push_back(&item);
  }
  return items;
}

std::string diag_text(const json::value& parent, std::string_view key) {
  const std::vector<const json::value*> items = diag_items(parent, key);
  if (items.empty()) return "";
  return items[0]->is_string() ? json_kind::text(*items[0]) : serialize_json(*items[0]);
}

std::optional<int> diag_number(std::string_view text) {
  const Result<std::int64_t> number = parse_integer(text, 0, std::numeric_limits<int>::max());
  return number ? std::optional<int>(*number) : std::nullopt;
}

std::string folded_name(std::string_view name) {
  std::string folded = lowercase(name);
  std::ranges::replace(folded, '_', ' ');
  return folded;
}

// Errors keep their numbers from version to version, while their severities have changed.
std::optional<DiagVerdict> verdict_of_error(int error) {
  const auto among = [&](std::initializer_list<int> errors) { return std::ranges::count(errors, error) > 0; };
  // A corrupt InfoROM; in use by a display; CUDA's environment; persistence mode; PCIe width; ECC off; a low
  // power limit.
  if (among({9, 25, 28, 29, 46, 55, 72})) return DiagVerdict::configuration;
  // NVLink down; bandwidth; temperature; throttling; too slow; under its target power.
  if (among({14, 30, 42, 43, 50, 63, 110})) return DiagVerdict::retest;
  // Pages or rows that wait to be retired.
  if (among({6, 84, 85})) return DiagVerdict::reset;
  // Bad memory, cache or SRAM; a failed remapping; broken P2P; NaN; off the bus.
  if (among({4, 52, 57, 58, 79, 80, 81, 86, 111, 118, 120})) return DiagVerdict::isolate;
  return std::nullopt;
}

DiagVerdict verdict_of_failure(const DiagFinding& finding, std::optional<int> severity) {
  constexpr int kIsolate = 2;
  constexpr int kConfiguration = 5;
  constexpr int kReset = 6;
  if (const std::optional<DiagVerdict> known = verdict_of_error(finding.error.value_or(0))) return *known;
  if (severity == kIsolate) return DiagVerdict::isolate;
  if (severity == kReset) return DiagVerdict::reset;
  if (severity == kConfiguration) return DiagVerdict::configuration;
  if (finding.test.starts_with("page retirement")) return DiagVerdict::reset;
  // Old versions print a warning as a failure, so one that names no error convicts only on a repeat.
  return finding.tests_hardware ? DiagVerdict::retest : DiagVerdict::configuration;
}

// One finding for each of a result's warnings, or one if it has none.
std::vector<DiagFinding> judge_diag_result(const json::value& result, DiagFinding finding) {
  const std::string status = folded_name(diag_text(result, "status"));
  std::vector<const json::value*> warnings = diag_items(result, "warnings");
  const json::value no_warning("");
  if (warnings.empty()) warnings.push_back(&no_warning);

  std::vector<DiagFinding> findings;
  for (const json::value* warning : warnings) {
    const json::value& details = warning->is_object() ? *warning : result;
    finding.error = diag_number(diag_text(details, "error_id"));
    finding.message = warning->is_string() ? json_kind::text(*warning)
                                           : diag_text(details, "warning") + diag_text(details, "warnings");
    finding.verdict = status == "pass" ? DiagVerdict::passed : DiagVerdict::untested;
    if (status == "fail" || status == "warn") {
      finding.verdict = verdict_of_failure(finding, diag_number(diag_text(details, "error_severity")));
    }
    if (status == "warn") finding.verdict = std::min(finding.verdict, DiagVerdict::retest);
    findings.push_back(finding);
  }
  return findings;
}

std::vector<std::optional<int>> gpus_of_diag_result(const json::value& result) {
  const std::string group = diag_text(result, "entity_group");
  if (!group.empty() && group != "GPU") return {};
  std::vector<std::optional<int>> gpus;
  for (const char* key : {"entity_id", "gpu_id", "gpu_ids"}) {
    const std::string list = diag_text(result, key);
    for (const std::string_view id : split_list(list, ",")) gpus.push_back(diag_number(id));
    if (!gpus.empty()) return gpus;
  }
  return {std::nullopt};
}

std::vector<DiagFinding> judge_diag_test(const json::value& test, bool tests_hardware) {
  DiagFinding blank{.test = folded_name(diag_text(test, "name")), .tests_hardware = tests_hardware};
  std::vector<DiagFinding> findings;
  for (const json::value* result : diag_items(test, "results")) {
    for (const std::optional<int> gpu : gpus_of_diag_result(*result)) {
      blank.gpu = gpu;
      std::ranges::move(judge_diag_result(*result, blank), std::back_inserter(findings));
    }
  }
  // A summary repeats its results' warnings, and may add some that are about no one card.
  blank.gpu.reset();
  for (const json::value* summary : diag_items(test, "test_summary")) {
    for (DiagFinding& finding : judge_diag_result(*summary, blank)) {
      if (finding.message.empty() || std::ranges::count(findings, finding.message, &DiagFinding::message) > 0)
        continue;
      finding.verdict = std::min(finding.verdict, DiagVerdict::retest);
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

Result<void> read_diag_run(const json::value& run, DiagReport& report) {
  if (const std::string error = diag_text(run, "runtime_error"); !error.empty()) {
    return failure("dcgmi diag did not run: {}", error);
  }
  for (const char* wrapper : {"iterations", "DCGM GPU Diagnostic", "DCGM Diagnostic"}) {
    for (const json::value* inner : diag_items(run, wrapper)) {
      if (Result<void> read = read_diag_run(*inner, report); !read) return read;
    }
  }
  for (const json::value* category : diag_items(run, "test_categories")) {
    const bool tests_hardware = folded_name(diag_text(*category, "category")) != "deployment";
    for (const json::value* test : diag_items(*category, "tests")) {
      std::ranges::move(judge_diag_test(*test, tests_hardware), std::back_inserter(report.findings));
    }
  }
  return {};
}

}  // namespace

std::string_view to_string(DiagVerdict verdict) {
  constexpr std::array<std::string_view, 6> kNames = {"untested", "passed", "configuration",
                                                      "retest",   "reset",  "isolate"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

std::optional<DiagFinding> DiagReport::gravest(std::optional<int> gpu) const {
  std::optional<DiagFinding> worst;
  for (const DiagFinding& finding : findings) {
    if (gpu && finding.gpu && finding.gpu != gpu) continue;
    if (!worst || finding.verdict > worst->verdict) worst = finding;
  }
  return worst;
}

bool DiagReport::tested_hardware(int gpu) const {
  return std::ranges::any_of(findings, [&](const DiagFinding& finding) {
    return finding.tests_hardware && finding.gpu.value_or(gpu) == gpu &&
           finding.verdict != DiagVerdict::untested;
  });
}

Result<DiagReport> parse_dcgm_diag(std::string_view json) {
  const std::size_t begin = json.find('{');  // dcgmi may print notices around it.
  const std::size_t end = json.rfind('}');
  if (end == std::string_view::npos || begin > end) {
    return failure("dcgmi printed no diagnostic: {}", in_quotes(trim(json)));
  }
  DiagReport report;
  try {
    const Result<void> read = read_diag_run(parse_json(json.substr(begin, end - begin + 1)), report);
    if (!read) return tl::unexpected(read.error());
  } catch (const InputError& error) {
    return failure("dcgmi's diagnostic cannot be read: {}", error.what());
  }
  if (report.findings.empty()) return failure("dcgmi's diagnostic holds no result");
  return report;
}

std::string describe(const DiagFinding& finding) {
  return fmt::format(
      "dcgmi diag, test {}{}: {}", finding.test,
      finding.error ? fmt::format(", error {}", *finding.error) : "",
      finding.message.empty() ? to_string(finding.verdict) : std::string_view(finding.message));
}

}  // namespace quoin::inline gpu
